package dev.ingot.executor.feed;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The rows below a CSV file's header that may be examples. A blank row is left out, unless it can
 * be an example whose values are all missing.
 */
final class CsvDataRows {
  /** What a row turns out to be. */
  enum RowKind {
    FILLED,
    /** A blank row with data below it. */
    GAP,
    /** A row of empty cells below all data, as both pandas and spreadsheets write. */
    TRAILING
  }

  /** A row, and the line on which it starts. */
  record DataRow(RowKind kind, long line, List<String> cells) {}

  private final CsvRows rows;
  private final CsvHeader header;
  private final boolean readsNan;
  private final List<String> emptyCells;

  /** The lines of the blank rows above {@link #next} that have yet to be returned. */
  private final Deque<Long> blanks = new ArrayDeque<>();

  /** The next row that is not blank, once it has been read. */
  private @Nullable DataRow next;

  /** Whether no blank row below all data can be an example, since some input needs a value. */
  private final boolean needsValue;

  CsvDataRows(CsvRows rows, CsvHeader header, boolean readsNan, boolean needsValue) {
    this.rows = rows;
    this.header = header;
    this.readsNan = readsNan;
    this.needsValue = needsValue;
    this.emptyCells = Collections.nCopies(header.names().size(), "");
  }

  /** Returns the next row, or null at the end. */
  @Nullable DataRow next() throws IOException {
    if (next == null && blanks.isEmpty()) {
      readToFilledRow();
    }
    if (!blanks.isEmpty()) {
      return new DataRow(
          next == null ? RowKind.TRAILING : RowKind.GAP, blanks.remove(), emptyCells);
    }
    DataRow row = next;
    next = null;
    return row;
  }

  private void readToFilledRow() throws IOException {
    int written = 0;
    for (List<String> cells = rows.next(); cells != null; cells = rows.next()) {
      if (!CsvRows.isBlank(cells)) {
        next = new DataRow(RowKind.FILLED, rows.line(), cells);
        return;
      }
      // Where the file has other columns, such as an id, an example would have a value in those.
      if (header.isSingleColumn() || (readsNan && cells.size() > 1 && header.feedsAllColumns())) {
        blanks.add(rows.line());
        written = needsValue || rows.wasEmptyLine() ? written : blanks.size();
      }
    }
    while (blanks.size() > written) {
      blanks.removeLast();
    }
  }
}
