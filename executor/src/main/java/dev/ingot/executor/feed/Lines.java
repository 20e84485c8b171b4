package dev.ingot.executor.feed;

import dev.ingot.tensor.file.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * Text in blocks of whole lines, so that a parser needs no check for the end but that of a line. A
 * line ends in LF, CR LF or CR.
 */
final class Lines {
  /** The longest line. A file without line ends would otherwise have to fit the heap. */
  static final int MAX_LINE_BYTES = 64 << 20;

  /** What follows a block, so that eight bytes can be loaded from any position in it. */
  static final int SLACK = 2 * Long.BYTES;

  private final InputStream in;
  private byte[] bytes = new byte[(1 << 16) + SLACK];
  private int end;
  private int filled;

  Lines(DataFile file) throws IOException {
    this.in = TextFile.utf8(file.bytes());
  }

  /** Returns the array whose start holds the block. It may be another for the next. */
  byte[] bytes() {
    return bytes;
  }

  /** Reads the next block and returns its length, which is 0 at the end of the file. */
  int next() throws IOException {
    System.arraycopy(bytes, end, bytes, 0, filled - end);
    filled -= end;
    while (true) {
      int capacity = bytes.length - SLACK;
      filled += in.readNBytes(bytes, filled, capacity - filled);
      if (filled < capacity) {
        if (filled > 0 && bytes[filled - 1] != '\n') {
          bytes[filled++] = '\n';
        }
        end = filled;
        return end;
      }
      end = lastLineEnd();
      if (end > 0) {
        return end;
      }
      if (capacity >= MAX_LINE_BYTES) {
        throw new IOException("a line may have at most " + (MAX_LINE_BYTES >> 20) + " MB");
      }
      bytes = Arrays.copyOf(bytes, 2 * capacity + SLACK);
    }
  }

  /** A CR at the very end is left for the next block, since an LF may follow it. */
  private int lastLineEnd() {
    int at = bytes[filled - 1] == '\r' ? filled - 1 : filled;
    while (at > 0 && !endsLine(bytes[at - 1])) {
      at--;
    }
    return at;
  }

  static boolean endsLine(byte character) {
    return character == '\n' || character == '\r';
  }
}
