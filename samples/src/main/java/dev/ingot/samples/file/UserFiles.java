package dev.ingot.samples.file;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;

/** Reads the texts that a user names, and names the file in any failure. */
public final class UserFiles {
  private static final long MAX_TEXT_BYTES = 64 << 20;

  private UserFiles() {}

  /** Reads UTF-8, or what a byte order mark says. A bad byte becomes U+FFFD. */
  public static String text(Path file) {
    try {
      if (Files.size(file) > MAX_TEXT_BYTES) {
        throw new IOException("a text may have at most " + (MAX_TEXT_BYTES >> 20) + " MB");
      }
      try (BOMInputStream in =
          BOMInputStream.builder()
              .setPath(file)
              .setByteOrderMarks(
                  ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
              .get()) {
        String charset = in.hasBOM() ? in.getBOMCharsetName() : "UTF-8";
        return new String(in.readAllBytes(), charset);
      }
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Returns the error for a failure to read a file or a folder. */
  public static IngotException unreadable(Path path, Exception cause) {
    String reason = Files.exists(path) ? cause.getMessage() : "no such file or folder";
    return new IngotException(path + ": cannot be read: " + reason, cause);
  }
}
