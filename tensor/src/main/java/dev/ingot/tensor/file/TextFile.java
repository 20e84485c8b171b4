package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads text as editors save it: in UTF-8, UTF-16 or, failing those, Windows-1252. */
public final class TextFile {
  private TextFile() {}

  /** Returns the characters of a file, without a byte order mark. */
  public static String read(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return read(in);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** As the other {@code read}. It leaves the stream open. */
  public static String read(InputStream in) throws IOException {
    byte[] bytes = in.readNBytes(Limits.TEXT_BYTES + 1);
    if (bytes.length > Limits.TEXT_BYTES) {
      throw new IOException("a text file may have at most " + (Limits.TEXT_BYTES >> 20) + " MB");
    }
    String text = decode(bytes);
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  private static String decode(byte[] bytes) {
    if (bytes.length >= 2
        && (bytes[0] == 0 || (bytes[0] == (byte) 0xFE && bytes[1] == (byte) 0xFF))) {
      return new String(bytes, StandardCharsets.UTF_16BE);
    }
    if (bytes.length >= 2
        && (bytes[1] == 0 || (bytes[0] == (byte) 0xFF && bytes[1] == (byte) 0xFE))) {
      return new String(bytes, StandardCharsets.UTF_16LE);
    }
    try {
      return StandardCharsets.UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      return new String(bytes, Charset.forName("windows-1252"));
    }
  }
}
