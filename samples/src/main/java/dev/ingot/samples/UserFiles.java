package dev.ingot.samples;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads the texts that a user names, and names the file in any failure. */
public final class UserFiles {
  private static final long MAX_TEXT_BYTES = 64 << 20;

  private UserFiles() {}

  /** Reads UTF-8, UTF-16 that has a byte order mark, or else Windows-1252. */
  public static String text(Path file) {
    try {
      if (Files.size(file) > MAX_TEXT_BYTES) {
        throw new IOException("a text may have at most " + (MAX_TEXT_BYTES >> 20) + " MB");
      }
      try {
        return Files.readString(file).replaceFirst("^\uFEFF", "");
      } catch (CharacterCodingException notUtf8) {
        byte[] bytes = Files.readAllBytes(file);
        boolean marked = Byte.toUnsignedInt(bytes[0]) >= 0xFE;
        return new String(
            bytes, marked ? StandardCharsets.UTF_16 : Charset.forName("windows-1252"));
      }
    } catch (IOException e) {
      throw unreadable(file, e);
    }
  }

  /** Words a failure to read a file or a folder. */
  public static IngotException unreadable(Path path, Exception cause) {
    String reason = Files.exists(path) ? cause.getMessage() : "no such file or folder";
    return new IngotException(path + ": cannot be read: " + reason, cause);
  }
}
