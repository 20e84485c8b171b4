package dev.ingot.executor.score;

import com.fasterxml.jackson.core.io.NumberOutput;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.tensor.Tensor;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Writes the results of one part: a line for each line of data, and the bad lines apart. */
final class ResultWriter implements Closeable {
  private static final Pattern FORMULA = Pattern.compile("(?s)\\s*([=@]|[+-](?![\\d.]*$)).*");

  /** Room for a separator and any one number. */
  private static final int FIELD_BYTES = 32;

  private final Part part;
  private final ResultFile results;
  private final byte[] buffer = new byte[1 << 16];
  private int length;
  private @Nullable ResultFile setAside;

  ResultWriter(Part part) throws IOException {
    this.part = part;
    this.results = new ResultFile(part, part.output());
  }

  /** Writes one example of each value, whose first axis counts the examples. */
  void write(Tensor[] values, int example) throws IOException {
    boolean first = true;
    for (Tensor value : values) {
      int width = value.isRagged() ? 0 : value.elementCount() / (int) value.size(0);
      int start = value.isRagged() ? value.rowStart(example) : example * width;
      int end = value.isRagged() ? value.rowStart(example + 1) : start + width;
      for (int i = start; i < end; i++) {
        reserve();
        if (!first) {
          buffer[length++] = '\t';
        }
        first = false;
        append(value, i);
      }
    }
    endLine();
  }

  /** Keeps a bad line apart. Its place in the results stays empty, so the others keep theirs. */
  void write(BadLine bad) throws IOException {
    endLine();
    if (setAside == null) {
      setAside = new ResultFile(part, part.setAside());
    }
    String line = bad.line() + "\t" + oneLine(bad.cause()) + "\t" + oneLine(bad.text()) + "\n";
    setAside.out().write(line.getBytes(StandardCharsets.UTF_8));
  }

  /** Ends the files, and returns their digests. */
  String finish() throws IOException {
    flush();
    return results.finish() + (setAside == null ? "" : " " + setAside.finish());
  }

  /** Gives the finished files their names, the results last. */
  void commit() throws IOException {
    if (setAside != null) {
      setAside.commit();
    }
    results.commit();
  }

  @Override
  public void close() throws IOException {
    try (results) {
      if (setAside != null) {
        setAside.close();
      }
    }
  }

  private void append(Tensor value, int index) throws IOException {
    switch (value.elementType()) {
      case F64 -> append(NumberOutput.toString(value.getDouble(index), true));
      case STRING -> appendText(value.getString(index));
      case F32, F16, BF16 -> append(NumberOutput.toString((float) value.getDouble(index), true));
      case U64 -> append(Long.toUnsignedString(value.getLong(index)));
      default -> length = NumberOutput.outputLong(value.getLong(index), buffer, length);
    }
  }

  /** A quote before what a spreadsheet would take for a formula keeps it text. */
  private void appendText(String text) throws IOException {
    flush();
    String cell = (FORMULA.matcher(text).matches() ? "'" : "") + oneLine(text);
    results.out().write(cell.getBytes(StandardCharsets.UTF_8));
  }

  private void append(String ascii) {
    for (int i = 0; i < ascii.length(); i++) {
      buffer[length++] = (byte) ascii.charAt(i);
    }
  }

  private void endLine() throws IOException {
    reserve();
    buffer[length++] = '\n';
  }

  private void reserve() throws IOException {
    if (length > buffer.length - FIELD_BYTES) {
      flush();
    }
  }

  private void flush() throws IOException {
    results.out().write(buffer, 0, length);
    length = 0;
  }

  private static String oneLine(String text) {
    return text.replace('\n', ' ').replace('\r', ' ');
  }
}
