package dev.ingot.ir.type;

import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** How the text IR writes names and strings, which may hold any character. */
public final class Names {
  private static final Pattern IDENTIFIER = Pattern.compile("[A-Za-z_][A-Za-z0-9_.]*");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(u\\p{XDigit}{4}|.)");
  private static final Set<String> RESERVED = Set.of("_", "inf", "nan", "true", "false");

  private Names() {}

  /** Returns {@code name} as it is if it is an identifier, and else in backquotes. */
  public static String print(String name) {
    return IDENTIFIER.matcher(name).matches() && !RESERVED.contains(name) ? name : quote(name, '`');
  }

  /** Puts {@code text} between two {@code mark}s, with escapes for what is not visible. */
  public static String quote(String text, char mark) {
    if (isPlain(text, mark)) {
      return mark + text + mark;
    }
    StringBuilder quoted = new StringBuilder(text.length() + 2).append(mark);
    for (int at = 0; at < text.length(); ) {
      int point = text.codePointAt(at);
      at += Character.charCount(point);
      if (point == mark || point == '\\') {
        quoted.append('\\').appendCodePoint(point);
      } else if (isInvisible(point)) {
        for (char unit : Character.toChars(point)) {
          quoted.append("\\u%04x".formatted((int) unit));
        }
      } else {
        quoted.appendCodePoint(point);
      }
    }
    return quoted.append(mark).toString();
  }

  /** Undoes {@link #print} and {@link #quote}. */
  public static String unquote(String token) {
    if (!token.startsWith("`") && !token.startsWith("\"")) {
      return token;
    }
    return ESCAPE
        .matcher(token.substring(1, token.length() - 1))
        .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group(1))));
  }

  private static String unescape(String escape) {
    return escape.length() == 5
        ? String.valueOf((char) Integer.parseInt(escape.substring(1), 16))
        : escape;
  }

  private static boolean isPlain(String text, char mark) {
    for (int at = 0; at < text.length(); at++) {
      char unit = text.charAt(at);
      if (unit < ' ' || unit > '~' || unit == mark || unit == '\\') {
        return false;
      }
    }
    return true;
  }

  private static boolean isInvisible(int point) {
    return switch (Character.getType(point)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.SURROGATE,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR ->
          true;
      default -> false;
    };
  }
}
