package dev.ingot.ir.text;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.TextFile;
import java.nio.file.Path;
import org.antlr.v4.runtime.Token;

/**
 * A text that a user wrote, with the means to point into it.
 *
 * @param name what messages call it, usually a file's path
 * @param text its characters, with lines that end in {@code \n}
 */
public record SourceText(String name, String text) {

  /** The most characters that a message quotes on each side of a fault. */
  private static final int CONTEXT = 100;

  public SourceText {
    text = text.replace("\r\n", "\n").replace('\r', '\n');
  }

  /** Reads a file, as {@link TextFile} decodes it. */
  public static SourceText read(Path file) {
    return new SourceText(file.toString(), TextFile.read(file));
  }

  /** Returns {@code name:line:column}, both counted from 1. */
  public String place(Token token) {
    return name + ":" + token.getLine() + ":" + (token.getCharPositionInLine() + 1);
  }

  /** Throws if a bad byte stands between these two indices of the text. */
  public void refuseBadBytes(int start, int end) {
    int found = TextFile.indexOfBadByte(text.substring(start, end));
    if (found >= 0) {
      int at = start + found;
      int line = (int) text.substring(0, at + 1).lines().count();
      int column = text.codePointCount(text.lastIndexOf('\n', at) + 1, at) + 1;
      throw error(line, column, TextFile.BAD_BYTE);
    }
  }

  /** Returns an error that quotes the line of {@code token} and points at it. */
  public IngotException error(Token token, String cause) {
    return error(token.getLine(), token.getCharPositionInLine() + 1, cause);
  }

  /** As the other {@code error}, for a line and a column that are counted from 1. */
  public IngotException error(int lineNumber, int columnNumber, String cause) {
    int skipped = Math.max(columnNumber - 1 - CONTEXT, 0);
    int[] line =
        text.lines()
            .skip(lineNumber - 1L)
            .findFirst()
            .orElse("")
            .codePoints()
            .skip(skipped)
            .limit(2 * CONTEXT)
            .toArray();
    int column = Math.min(columnNumber - 1 - skipped, line.length);
    StringBuilder quote = new StringBuilder();
    StringBuilder pointer = new StringBuilder();
    for (int i = 0; i < Math.min(column + CONTEXT, line.length); i++) {
      boolean tab = line[i] == '\t';
      boolean unprintable =
          Character.isISOControl(line[i]) || Character.getType(line[i]) == Character.SURROGATE;
      quote.appendCodePoint(unprintable && !tab ? '?' : line[i]);
      pointer.append(i >= column ? "" : tab ? "\t" : " ");
    }
    String place = name + ":" + lineNumber + ":" + columnNumber;
    return new IngotException(place + ": " + cause + "\n" + quote + "\n" + pointer + "^");
  }
}
