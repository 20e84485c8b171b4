package dev.ingot.runtime;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.jetbrains.annotations.ApiStatus;

/**
 * A list of strings as a few long literals, since a class holds only so many constants. Together
 * the pieces have each string's length, a colon, and the string.
 *
 * @hidden
 */
@UsedByGeneratedCode
public final class PackedStrings {
  private PackedStrings() {}

  /** Returns pieces of about {@code pieceLength} characters. */
  @ApiStatus.Internal
  public static List<String> pack(List<String> strings, int pieceLength) {
    String packed =
        strings.stream().map(text -> text.length() + ":" + text).collect(Collectors.joining());
    List<String> pieces = new ArrayList<>();
    for (int start = 0, end; start < packed.length(); start = end) {
      end = Math.min(start + pieceLength, packed.length());
      // Half a surrogate pair could not be written to the source file.
      end += end < packed.length() && Character.isLowSurrogate(packed.charAt(end)) ? 1 : 0;
      pieces.add(packed.substring(start, end));
    }
    return pieces;
  }

  /** Returns the strings that were packed into {@code pieces}. */
  public static List<String> unpack(String... pieces) {
    String packed = String.join("", pieces);
    List<String> strings = new ArrayList<>();
    for (int at = 0; at < packed.length(); ) {
      int start = packed.indexOf(':', at) + 1;
      at = start + Integer.parseInt(packed, at, start - 1, 10);
      strings.add(packed.substring(start, at));
    }
    return List.copyOf(strings);
  }
}
