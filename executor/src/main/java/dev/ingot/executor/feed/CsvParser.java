package dev.ingot.executor.feed;

import dev.ingot.executor.conf.FeedSettings;
import dev.ingot.executor.feed.CsvDataRows.DataRow;
import dev.ingot.executor.feed.CsvDataRows.RowKind;
import dev.ingot.executor.feed.CsvNumbers.Evidence;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Reads the rows below a CSV file's header. */
final class CsvParser implements ExampleReader {
  private static final Pattern TOTAL = Pattern.compile("(?i) *(grand )?(totals?|sum)\\W*");
  private static final double SUM_TOLERANCE = 0.01;
  private static final String EMPTY_ROW =
      "the row is empty, which in a file of one column is a missing value; csv_desc { missing: NAN } reads it";
  private static final String AMBIGUOUS_ROW =
      "empty cells below all data may be an example with every value missing, or a spreadsheet's blank row; write NaN in them, or delete such rows";

  private final Path path;
  private final CsvHeader header;
  private final CsvRows rows;
  private final CsvDataRows dataRows;
  private final CsvCells values;
  private final boolean readsNan;

  /** The column of a label that is surveyed, or -1. */
  private final int surveyed;

  /** For each column, its number in this row or else NaN, and the sum of those above. */
  private final double[] numbers;

  private final double[] sums;

  CsvParser(DataFile file, CsvHeader header, CsvFeed.Conventions conventions) throws IOException {
    this.path = file.path();
    this.header = header;
    this.rows = belowHeader(file);
    // Where the comma is the decimal mark, spreadsheets put anything else between cells.
    boolean pointByDefault = header.delimiter() == ',' || header.names().size() == 1;
    LabelInput label = conventions.label();
    this.values =
        new CsvCells(
            new CsvNumbers(
                Optional.ofNullable(conventions.decimalMark()),
                this::searchDecimalMark,
                pointByDefault),
            conventions.missing(),
            label);
    this.readsNan = conventions.missing() == FeedSettings.Missing.NAN;
    this.dataRows =
        new CsvDataRows(
            rows, header, readsNan, !header.fields().stream().allMatch(values::mayBeEmpty));
    this.surveyed =
        IntStream.range(0, header.fields().size())
            .filter(
                i -> label != null && label.surveyed() && values.isLabel(header.fields().get(i)))
            .map(i -> header.columns().get(i).get(0))
            .findFirst()
            .orElse(-1);
    this.numbers = new double[header.names().size()];
    this.sums = new double[numbers.length];
    Arrays.fill(numbers, Double.NaN);
  }

  @Override
  public List<Field> fields() {
    return header.fields();
  }

  @Override
  public boolean read(Batch batch) throws IOException {
    DataRow row = dataRows.next();
    if (row == null) {
      return false;
    }
    if (row.kind() == RowKind.TRAILING) {
      batch.reject(row.line(), AMBIGUOUS_ROW, rows.text(row.cells()));
    } else if (row.kind() == RowKind.GAP && !readsNan) {
      batch.reject(row.line(), EMPTY_ROW, "");
    } else {
      add(row.cells(), row.line(), batch);
    }
    return true;
  }

  private void add(List<String> cells, long line, Batch batch) {
    List<String> kept = List.of();
    try {
      checkWidth(cells);
      kept = kept(cells);
      for (int i = 0; i < header.columns().size(); i++) {
        for (int index : header.columns().get(i)) {
          numbers[index] = add(cells.get(index), header.names().get(index), batch.column(i));
        }
      }
      checkNoTotal(cells);
      batch.accept(line, kept);
    } catch (BadValueException bad) {
      batch.reject(line, bad.getMessage(), rows.text(cells), kept);
    }
  }

  private double add(String cell, String name, Column column) throws BadValueException {
    try {
      return values.add(cell, column);
    } catch (BadValueException bad) {
      throw bad.in("column " + BadValueException.quote(name));
    } catch (CsvNumbers.AmbiguityException ambiguous) {
      throw new IngotException(
          "%s:%d: column %s: %s"
              .formatted(path, rows.line(), BadValueException.quote(name), ambiguous.getMessage()),
          ambiguous);
    }
  }

  private List<String> kept(List<String> cells) throws BadValueException {
    if (surveyed >= 0) {
      return List.of(CsvNumbers.strip(cells.get(surveyed)));
    }
    String[] kept = new String[header.kept().size()];
    for (int i = 0; i < kept.length; i++) {
      int index = header.kept().get(i);
      try {
        kept[i] = CsvCells.text(cells.get(index));
      } catch (BadValueException bad) {
        throw bad.in("column " + BadValueException.quote(header.names().get(index)));
      }
    }
    return List.of(kept);
  }

  /** With a cell too many or too few, the others may have moved. Empty ones at the end are none. */
  private void checkWidth(List<String> cells) throws BadValueException {
    int named = CsvRows.width(header.names());
    if (cells.size() < named || CsvRows.width(cells) > header.names().size()) {
      boolean commas = cells.size() > named && header.delimiter() == ',';
      throw new BadValueException(
          "the row has %d cells, but the header has %d%s"
              .formatted(
                  cells.size(), named, commas ? "; a number with a comma needs quotes" : ""));
    }
  }

  /**
   * Refuses a row that says that it is a total, and whose first number is the sum of those above.
   */
  private void checkNoTotal(List<String> cells) throws BadValueException {
    int first = 0;
    while (first < numbers.length && Double.isNaN(numbers[first])) {
      first++;
    }
    // A spreadsheet adds the numbers before it rounds them for display.
    if (first < numbers.length
        && Math.abs(numbers[first] - sums[first]) < SUM_TOLERANCE * Math.abs(sums[first])
        && cells.stream().anyMatch(cell -> TOTAL.matcher(cell).matches())) {
      throw new BadValueException("this is a row of totals, and no example");
    }
    for (int i = first; i < numbers.length; i++) {
      sums[i] += Double.isNaN(numbers[i]) ? 0 : numbers[i];
    }
  }

  /** Reads the file a second time, which nearly always ends in its first rows. */
  private Optional<Evidence> searchDecimalMark() {
    List<Integer> used =
        IntStream.range(0, header.fields().size())
            .filter(i -> !values.isText(header.fields().get(i)))
            .boxed()
            .flatMap(i -> header.columns().get(i).stream())
            .toList();
    try (DataFile file = new DataFile(path)) {
      CsvRows ahead = belowHeader(file);
      for (List<String> cells = ahead.next(); cells != null; cells = ahead.next()) {
        for (int index : used) {
          String cell = index < cells.size() ? cells.get(index) : "";
          Optional<Character> mark = CsvNumbers.markShownBy(cell);
          if (mark.isPresent()) {
            String source = BadValueException.quote(cell) + " on line " + ahead.line();
            return Optional.of(new Evidence(mark.get(), source));
          }
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw BatchReader.failure(path, e);
    }
  }

  private CsvRows belowHeader(DataFile file) throws IOException {
    CsvRows all = new CsvRows(file, header.delimiter());
    while (all.line() < header.line() && all.next() != null) {
      // These are the title and the header.
    }
    return all;
  }
}
