package dev.ingot.codegen.source;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import javax.lang.model.SourceVersion;

/** Makes distinct Java variable names, in camel case, from any names at all. */
final class Identifiers {
  /** What generated code uses itself, what would hide a package, and what a record cannot have. */
  private static final Set<String> RESERVED =
      Set.of(
          "k",
          "call",
          "dev",
          "java",
          "yield",
          "clone",
          "finalize",
          "getClass",
          "hashCode",
          "notify",
          "notifyAll",
          "toString",
          "wait");

  private static final int MAX_LENGTH = 48;

  private final Set<String> taken = new HashSet<>(RESERVED);
  private final Map<String, Integer> counts = new HashMap<>();

  /** Returns a new identifier that looks like {@code name}. It never starts with a capital. */
  String fresh(String name) {
    String words = camelCase(name, false);
    String stem =
        words.isEmpty()
                || !Character.isLetter(words.charAt(0))
                || Character.isUpperCase(words.charAt(0))
            ? "v" + words
            : words;
    String identifier = stem;
    while (SourceVersion.isKeyword(identifier) || !taken.add(identifier)) {
      identifier = stem + "_" + (counts.merge(stem, 1, Integer::sum) + 1);
    }
    return identifier;
  }

  /** Joins the letters and digits of a name. A long one keeps its end, which tells more. */
  static String camelCase(String name, boolean capital) {
    StringBuilder joined = new StringBuilder();
    boolean startsWord = true;
    for (int i = Math.max(0, name.length() - MAX_LENGTH); i < name.length(); i++) {
      char next = name.charAt(i);
      if (!Character.isLetterOrDigit(next)) {
        startsWord = true;
        continue;
      }
      if (joined.isEmpty()) {
        joined.append(capital ? Character.toUpperCase(next) : Character.toLowerCase(next));
      } else if (startsWord
          && Character.isDigit(next)
          && Character.isDigit(joined.charAt(joined.length() - 1))) {
        joined.append('_').append(next);
      } else {
        joined.append(startsWord ? Character.toUpperCase(next) : next);
      }
      startsWord = false;
    }
    return joined.toString();
  }
}
