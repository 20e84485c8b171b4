package dev.ingot.executor.feed;

import java.util.Collection;
import java.util.stream.Collectors;

/** Says why a line gives no example. It has no stack trace, as a file may have millions. */
final class BadValueException extends Exception {
  private static final long serialVersionUID = 1L;
  private static final int QUOTED_CHARACTERS = 40;
  private static final int QUOTED_NAMES = 12;

  BadValueException(String cause) {
    super(cause, null, false, false);
  }

  /** Returns the same cause, said of a slot or a column. */
  BadValueException in(String part) {
    return new BadValueException(part + ": " + getMessage());
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }

  /** Quotes the first few of some names. */
  static String quote(Collection<String> names) {
    return names.stream()
        .limit(QUOTED_NAMES)
        .map(BadValueException::quote)
        .collect(Collectors.joining(", ", "", names.size() > QUOTED_NAMES ? " and more" : ""));
  }

  /** Quotes a piece of a file so that it stays short, and on one line. */
  static String quote(String text) {
    String start =
        text.length() > QUOTED_CHARACTERS ? text.substring(0, QUOTED_CHARACTERS) + "..." : text;
    return '"' + start.replaceAll("\\p{Cc}", "?") + '"';
  }
}
