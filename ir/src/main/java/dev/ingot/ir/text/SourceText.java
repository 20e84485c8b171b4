package dev.ingot.ir.text;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.antlr.v4.runtime.Token;

/**
 * A text that a user wrote, with the means to point into it.
 *
 * @param name what messages call it, usually a file's path
 * @param text its characters, with no byte order mark, and lines that end in {@code \n}
 */
public record SourceText(String name, String text) {
  private static final long MAX_BYTES = 256L << 20;

  /** The most characters that a message quotes on each side of a fault. */
  private static final int CONTEXT = 100;

  public SourceText {
    text = text.replaceFirst("^\uFEFF", "").replace("\r\n", "\n").replace('\r', '\n');
  }

  /** Reads a file in UTF-8, UTF-16 or, failing those, Windows-1252. */
  public static SourceText read(Path file) {
    try {
      if (Files.size(file) > MAX_BYTES) {
        throw new IngotException(
            file + ": a text file may have at most " + (MAX_BYTES >> 20) + " MB");
      }
      return new SourceText(file.toString(), decode(Files.readAllBytes(file)));
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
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

  /** Returns {@code name:line:column}, both counted from 1. */
  public String place(Token token) {
    return name + ":" + token.getLine() + ":" + (token.getCharPositionInLine() + 1);
  }

  /** Returns an error that quotes the line of {@code token} and points at it. */
  public IngotException error(Token token, String cause) {
    int[] line =
        text.lines().skip(token.getLine() - 1L).findFirst().orElse("").codePoints().toArray();
    int column = Math.min(token.getCharPositionInLine(), line.length);
    StringBuilder quote = new StringBuilder();
    StringBuilder pointer = new StringBuilder();
    for (int i = Math.max(column - CONTEXT, 0); i < Math.min(column + CONTEXT, line.length); i++) {
      boolean tab = line[i] == '\t';
      quote.appendCodePoint(Character.isISOControl(line[i]) && !tab ? '?' : line[i]);
      pointer.append(i >= column ? "" : tab ? "\t" : " ");
    }
    return new IngotException(place(token) + ": " + cause + "\n" + quote + "\n" + pointer + "^");
  }
}
