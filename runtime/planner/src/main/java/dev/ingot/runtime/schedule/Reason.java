package dev.ingot.runtime.schedule;

import java.util.List;
import java.util.Locale;

/**
 * A phrase that explains a decision of the planner. It becomes text only when it is read, so a
 * model that merely runs formats nothing.
 *
 * @param template a format string, which puts the name of a value between backquotes
 * @param arguments immutable values, which may be further reasons
 */
public record Reason(String template, List<Object> arguments) {
  public static Reason of(String template, Object... arguments) {
    return new Reason(template, List.of(arguments));
  }

  @Override
  public String toString() {
    return String.format(Locale.ROOT, template, arguments.toArray());
  }
}
