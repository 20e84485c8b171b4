package dev.ingot.executor.feed;

import dev.ingot.executor.feed.CsvNumbers.Evidence;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads the rows below a CSV file's header. */
final class CsvParser implements Examples {
  private static final Pattern BLANKS = Pattern.compile("\\s+");
  private static final Pattern TOTAL = Pattern.compile("(?i) *(grand )?(totals?|sum)\\W*");
  private static final double SUM_TOLERANCE = 0.01;

  private final Path path;
  private final CsvHeader header;
  private final CsvRows rows;
  private final CsvNumbers numbers;

  /** The first column that has a number in each row, or -1, and its sum so far. */
  private final int summed;

  private double sum;
  private @Nullable List<String> pending;

  /** The first empty row above {@link #pending} that is not dealt with. */
  private long gap;

  CsvParser(DataFile file, CsvHeader header, Optional<Character> decimalMark) throws IOException {
    this.path = file.path();
    this.header = header;
    this.rows = belowHeader(file);
    this.summed =
        IntStream.range(0, header.fields().size())
            .filter(
                i ->
                    !header.fields().get(i).ragged()
                        && header.fields().get(i).type() != ElementType.BOOL
                        && header.fields().get(i).type() != ElementType.STRING)
            .map(i -> header.columns().get(i).get(0))
            .findFirst()
            .orElse(-1);
    // Where the comma is the decimal mark, spreadsheets put anything else between cells.
    boolean pointByDefault = header.delimiter() == ',' || header.names().size() == 1;
    this.numbers = new CsvNumbers(decimalMark, this::searchDecimalMark, pointByDefault);
  }

  @Override
  public List<Field> fields() {
    return header.fields();
  }

  @Override
  public boolean read(Batch batch) throws IOException {
    List<String> cells = pending == null ? nextFilledRow() : pending;
    if (cells == null) {
      return false;
    }
    if (header.isSingleColumn() && gap < rows.line()) {
      pending = cells;
      batch.reject(gap++, "the row is empty, which in a file of one column is a missing value", "");
      return true;
    }
    pending = null;
    try {
      checkWidth(cells);
      for (int i = 0; i < header.columns().size(); i++) {
        for (int index : header.columns().get(i)) {
          add(cells.get(index), header.names().get(index), batch.column(i));
        }
      }
      checkNoTotal(cells);
      batch.accept(rows.line());
    } catch (BadValueException bad) {
      batch.reject(rows.line(), bad.getMessage(), rows.text(cells));
    }
    return true;
  }

  private @Nullable List<String> nextFilledRow() throws IOException {
    List<String> cells = rows.next();
    gap = rows.line();
    while (cells != null && CsvRows.isBlank(cells)) {
      cells = rows.next();
    }
    return cells;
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

  /** Refuses a row that says that it is a total, and has the sum of the rows above it. */
  private void checkNoTotal(List<String> cells) throws BadValueException {
    if (summed < 0) {
      return;
    }
    float value = numbers.toFloat(cells.get(summed));
    // A spreadsheet adds the numbers before it rounds them for display.
    if (Math.abs(value - sum) < SUM_TOLERANCE * Math.abs(sum)
        && cells.stream().anyMatch(cell -> TOTAL.matcher(cell).matches())) {
      throw new BadValueException("this is a row of totals, and no example");
    }
    sum += value;
  }

  private void add(String cell, String name, Column column) throws BadValueException {
    Field field = column.field();
    try {
      if (field.ragged()) {
        for (String key : BLANKS.split(CsvNumbers.strip(cell), -1)) {
          column.addInteger(numbers.toInteger(key, field));
        }
      } else if (field.type() == ElementType.STRING) {
        column.addString(cell);
      } else if (field.type() == ElementType.F64) {
        column.addDouble(numbers.toDouble(cell));
      } else if (field.type().isFloat()) {
        column.addFloat(numbers.toFloat(cell));
      } else {
        column.addInteger(numbers.toInteger(cell, field));
      }
    } catch (BadValueException bad) {
      throw bad.in("column " + BadValueException.quote(name));
    } catch (CsvNumbers.AmbiguityException ambiguous) {
      throw new IngotException(
          "%s:%d: column %s: %s"
              .formatted(path, rows.line(), BadValueException.quote(name), ambiguous.getMessage()),
          ambiguous);
    }
  }

  /** Reads the file a second time, which nearly always ends in its first rows. */
  private Optional<Evidence> searchDecimalMark() {
    List<Integer> used = header.columns().stream().flatMap(List::stream).toList();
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
