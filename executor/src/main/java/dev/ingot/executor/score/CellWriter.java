package dev.ingot.executor.score;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.work.Spreadsheets;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.QuoteMode;

/** Writes lines of cells, between tabs or as CSV. A number needs no string of its own. */
final class CellWriter {
  /** Room for a separator and any one number. */
  private static final int NUMBER_BYTES = 32;

  private static final CSVFormat ALWAYS_QUOTED =
      CSVFormat.RFC4180.builder().setQuoteMode(QuoteMode.ALL).get();

  private final OutputStream out;
  private final boolean csv;
  private final byte[] buffer = new byte[1 << 16];
  private final StringBuilder quoted = new StringBuilder();
  private int length;
  private boolean startsLine = true;

  CellWriter(OutputStream out, ScoreSettings.ResultFormat format) {
    this.out = out;
    this.csv = format == ScoreSettings.ResultFormat.CSV;
  }

  void element(Tensor value, int index) throws IOException {
    if (value.elementType() == ElementType.STRING) {
      text(value.getString(index));
      return;
    }
    separate();
    switch (value.elementType()) {
      case F64 -> ascii(NumberOutput.toString(value.getDouble(index), true));
      case F32, F16, BF16 -> ascii(NumberOutput.toString((float) value.getDouble(index), true));
      case U64 -> ascii(Long.toUnsignedString(value.getLong(index)));
      default -> length = NumberOutput.outputLong(value.getLong(index), buffer, length);
    }
  }

  /** Writes a cell that stays text in a spreadsheet. */
  void text(String cell) throws IOException {
    String escaped = csv ? quoted(Spreadsheets.asText(cell)) : Spreadsheets.betweenTabs(cell);
    byte[] bytes = escaped.getBytes(StandardCharsets.UTF_8);
    separate();
    if (bytes.length > buffer.length - length) {
      flush();
      out.write(bytes);
    } else {
      System.arraycopy(bytes, 0, buffer, length, bytes.length);
      length += bytes.length;
    }
  }

  void endLine() throws IOException {
    reserve();
    buffer[length++] = '\n';
    startsLine = true;
  }

  void flush() throws IOException {
    out.write(buffer, 0, length);
    length = 0;
  }

  /** An empty cell that starts a line gets quotes, so that the line is never taken for a blank. */
  private String quoted(String cell) throws IOException {
    if (cell.isEmpty() && !startsLine) {
      return cell;
    }
    quoted.setLength(0);
    // A spreadsheet may split an unquoted cell at these too, and run the second half.
    boolean mayBeSplit = cell.indexOf(';') >= 0 || cell.indexOf('\t') >= 0;
    (mayBeSplit ? ALWAYS_QUOTED : CSVFormat.RFC4180).print(cell, quoted, /* newRecord= */ true);
    return quoted.toString();
  }

  private void separate() throws IOException {
    reserve();
    if (!startsLine) {
      buffer[length++] = (byte) (csv ? ',' : '\t');
    }
    startsLine = false;
  }

  private void ascii(String number) {
    for (int i = 0; i < number.length(); i++) {
      buffer[length++] = (byte) number.charAt(i);
    }
  }

  private void reserve() throws IOException {
    if (length > buffer.length - NUMBER_BYTES) {
      flush();
    }
  }
}
