package dev.ingot.contracts.manual;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A block of code on a page.
 *
 * @param line where its fence opens
 * @param comment the HTML comment just before it, or the empty string
 */
record FencedBlock(String page, int line, String language, String text, String comment) {
  /** Returns the value of a comment {@code <!-- key: value -->}. */
  Optional<String> note(String key) {
    Matcher note = Pattern.compile("(?s)<!-- " + key + ": (.+?) -->").matcher(comment);
    return note.find() ? Optional.of(note.group(1)) : Optional.empty();
  }

  @Override
  public String toString() {
    return page + ":" + line;
  }
}
