package dev.ingot.executor.feed;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.csv.QuoteMode;
import org.apache.commons.io.input.ProxyInputStream;
import org.jspecify.annotations.Nullable;

/** The rows of a CSV file, with the line that each starts on. */
final class CsvRows {
  /** Says that a quote is out of place, after which no row can be told from the next. */
  static final class QuoteException extends IngotException {
    private static final long serialVersionUID = 1L;

    QuoteException(String message, Throwable cause) {
      super(message, cause);
    }
  }

  private final Path path;
  private final CSVFormat format;
  private final CSVParser parser;
  private final Iterator<CSVRecord> records;
  private long line;
  private boolean emptyLine;

  /** The bytes that were read since the row began. */
  private long rowBytes;

  CsvRows(DataFile file, char delimiter) throws IOException {
    this.path = file.path();
    this.format =
        CSVFormat.RFC4180.builder().setDelimiter(delimiter).setIgnoreSurroundingSpaces(true).get();
    InputStream bounded =
        new ProxyInputStream(file.bytes()) {
          @Override
          protected void afterRead(int count) throws IOException {
            rowBytes += count;
            if (rowBytes > Lines.MAX_LINE_BYTES) {
              throw new IOException(
                  "the row at line %d is longer than %d MB; is a quote left open?"
                      .formatted(line, Lines.MAX_LINE_BYTES >> 20));
            }
          }
        };
    // Under this mode an empty cell without quotes is null, which tells "" from an empty line.
    this.parser =
        format.builder().setQuoteMode(QuoteMode.ALL_NON_NULL).get().parse(TextFile.reader(bounded));
    this.records = parser.iterator();
  }

  /** Returns the cells of the next row, or null at the end. */
  @Nullable List<String> next() throws IOException {
    line = parser.getCurrentLineNumber() + 1;
    rowBytes = 0;
    try {
      if (!records.hasNext()) {
        return null;
      }
      List<String> cells = Arrays.asList(records.next().values());
      emptyLine = cells.size() == 1 && cells.get(0) == null;
      cells.replaceAll(cell -> Objects.requireNonNullElse(cell, ""));
      return cells;
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof CSVException) {
        throw new QuoteException(
            path + ":" + line + ": a quote is left open, or text follows a closing one", e);
      }
      throw Objects.requireNonNull(e.getCause());
    }
  }

  /** Returns the line on which the last row began. */
  long line() {
    return line;
  }

  /** Tells whether the last row had neither a value nor a delimiter nor quotes. */
  boolean wasEmptyLine() {
    return emptyLine;
  }

  /** Prints a row as CSV. */
  String text(List<String> cells) {
    return format.format(cells.toArray());
  }

  static boolean isBlank(List<String> cells) {
    return width(cells) == 0;
  }

  /** Counts the cells up to the last that is not empty. */
  static int width(List<String> cells) {
    int width = cells.size();
    while (width > 0 && CsvNumbers.strip(cells.get(width - 1)).isEmpty()) {
      width--;
    }
    return width;
  }
}
