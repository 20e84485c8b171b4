package dev.ingot.executor.feed;

import dev.ingot.executor.feed.CsvFeed.FieldColumns;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * The row of a CSV file that names its columns: the first that has all those that are needed. What
 * stands above it is a title.
 *
 * @param line where it stands
 * @param names its cells
 * @param fields the inputs, fitted to their numbers of columns
 * @param columns for each field, the indices of its columns
 * @param kept the indices of the columns that results keep
 */
record CsvHeader(
    char delimiter,
    long line,
    List<String> names,
    List<Field> fields,
    List<List<Integer>> columns,
    List<Integer> kept) {
  /**
   * In a file of one column nothing tells them apart, and the first keeps a decimal comma whole.
   */
  private static final List<Character> DELIMITERS = List.of(';', ',', '\t', '|');

  private static final String NOT_UTF_8 = "The file is not UTF-8; save it as CSV UTF-8";
  private static final int MAX_TITLE_ROWS = 100;

  private static final Pattern SEPARATORS = Pattern.compile("(?U)[\\s_\\-.\\[\\]]+");

  /** Returns the header, or nothing if the file has only blank rows. */
  static Optional<CsvHeader> find(
      Path path, List<FieldColumns> sources, List<String> kept, Optional<Character> delimiter)
      throws IOException {
    List<CandidateRow> firsts = new ArrayList<>();
    IngotException unreadable = null;
    for (char candidate : delimiter.map(List::of).orElse(DELIMITERS)) {
      try (DataFile file = new DataFile(path)) {
        scan(new CsvRows(file, candidate), candidate, sources, firsts);
      } catch (CsvRows.QuoteException wrongDelimiterPerhaps) {
        unreadable = wrongDelimiterPerhaps;
      }
    }
    if (firsts.isEmpty() && unreadable != null) {
      throw unreadable;
    }
    return firsts.stream()
        .min(
            Comparator.comparingLong((CandidateRow row) -> -row.found(sources))
                .thenComparingInt(row -> -CsvRows.width(row.cells))
                .thenComparingLong(row -> row.line))
        .map(row -> row.toHeader(path, sources, kept));
  }

  /** Collects the rows of a file up to the first that could be its header. */
  private static void scan(
      CsvRows rows, char delimiter, List<FieldColumns> sources, List<CandidateRow> seen)
      throws IOException {
    for (int filled = 0; filled <= MAX_TITLE_ROWS; ) {
      List<String> cells = rows.next();
      if (cells == null) {
        return;
      }
      if (!CsvRows.isBlank(cells)) {
        CandidateRow row = new CandidateRow(delimiter, rows.line(), cells);
        seen.add(row);
        filled++;
        if (sources.stream().allMatch(source -> row.namesFor(source).stream().allMatch(row::has))) {
          return;
        }
      }
    }
  }

  /** Tells whether the file has one column, in which an empty row may be a missing value. */
  boolean isSingleColumn() {
    return CsvRows.width(names) == 1;
  }

  /** Tells whether the inputs take every column, so that no id tells a row from a blank one. */
  boolean feedsAllColumns() {
    return columns.stream().flatMap(List::stream).distinct().count() == CsvRows.width(names);
  }

  /** Names differ only if their letters and digits do. */
  private static String key(String name) {
    String plain = Normalizer.normalize(name, Normalizer.Form.NFKC).toLowerCase(Locale.ROOT);
    return SEPARATORS.matcher(plain).replaceAll("");
  }

  /** A row that may be the header. */
  private static final class CandidateRow {
    private final char delimiter;
    private final long line;
    private final List<String> cells;
    private final Map<String, List<Integer>> byKey = new HashMap<>();

    CandidateRow(char delimiter, long line, List<String> cells) {
      this.delimiter = delimiter;
      this.line = line;
      this.cells = cells;
      for (int i = 0; i < cells.size(); i++) {
        byKey.computeIfAbsent(key(cells.get(i)), key -> new ArrayList<>()).add(i);
      }
    }

    boolean has(String name) {
      return byKey.containsKey(key(name));
    }

    long found(List<FieldColumns> sources) {
      return sources.stream()
          .flatMap(source -> namesFor(source).stream())
          .filter(this::has)
          .count();
    }

    /** Returns the names that a source has in this row, or up to the first that it lacks. */
    List<String> namesFor(FieldColumns source) {
      Field field = source.field();
      String prefix = source.prefix();
      if (!source.columns().isEmpty()) {
        return source.columns();
      }
      boolean numbered = has(prefix + 0) || has(prefix + 1);
      if (field.width() == 1 && (has(prefix) || !numbered)) {
        return List.of(prefix);
      }
      List<String> names = new ArrayList<>();
      int number = has(prefix + 1) && !has(prefix + 0) ? 1 : 0;
      for (; has(prefix + number); number++) {
        names.add(prefix + number);
      }
      if (names.size() < field.width()) {
        names.add(prefix + number);
      }
      return names;
    }

    CsvHeader toHeader(Path path, List<FieldColumns> sources, List<String> kept) {
      String place = path + ":" + line;
      List<Field> fields = new ArrayList<>();
      List<List<Integer>> columns = new ArrayList<>();
      for (FieldColumns source : sources) {
        List<String> names = namesFor(source);
        String use = "for the input " + source.field();
        String advice = ". csv_desc in the feed file can name other columns";
        columns.add(names.stream().map(name -> indexOf(name, place, use, advice)).toList());
        fields.add(
            source
                .field()
                .fit(List.of((long) names.size()))
                .orElseThrow(
                    () ->
                        new IngotException(
                            "%s: the %d columns from %s on do not fit the input %s"
                                .formatted(place, names.size(), names.get(0), source.field()))));
      }
      List<Integer> copied =
          kept.stream().map(name -> indexOf(name, place, "to keep", "")).toList();
      return new CsvHeader(delimiter, line, cells, fields, columns, copied);
    }

    /** Of several columns that differ only in case or punctuation, the exact name wins. */
    private int indexOf(String name, String place, String use, String advice) {
      List<Integer> alike = byKey.getOrDefault(key(name), List.of());
      List<Integer> exact = alike.stream().filter(i -> cells.get(i).equals(name)).toList();
      if (alike.isEmpty()) {
        throw new IngotException(
            "%s: the header has no column %s %s; it has %s%s"
                .formatted(
                    place,
                    name,
                    use,
                    BadValueException.quote(cells),
                    isUndecoded() ? ". " + NOT_UTF_8 : advice));
      }
      if (alike.size() > 1 && exact.size() != 1) {
        throw new IngotException(
            "%s: columns %d and %d could both be %s; rename one"
                .formatted(place, alike.get(0) + 1, alike.get(1) + 1, name));
      }
      return (exact.isEmpty() ? alike : exact).get(0);
    }

    private boolean isUndecoded() {
      return cells.stream().anyMatch(CsvCells::isUndecoded);
    }
  }
}
