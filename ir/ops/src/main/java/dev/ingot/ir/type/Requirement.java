package dev.ingot.ir.type;

import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;

/**
 * A relation between sizes that inference could neither prove nor refute, so that it is checked
 * when the model is called.
 *
 * @param message what was expected, to be shown if the relation fails
 */
public record Requirement(Dim left, Relation relation, Dim right, String message) {
  /** How the left size must relate to the right one. */
  public enum Relation {
    EQUAL,
    AT_LEAST
  }

  /** Returns the symbols on both sides. */
  public Set<String> symbols() {
    Set<String> symbols = new LinkedHashSet<>(left.symbols());
    symbols.addAll(right.symbols());
    return symbols;
  }

  /** Puts sizes in place of symbols. */
  public Requirement substitute(Map<String, Dim> sizes) {
    return new Requirement(left.substitute(sizes), relation, right.substitute(sizes), message);
  }

  /** Returns this without its message, so that equal relations are equal. */
  public Requirement bare() {
    return new Requirement(left, relation, right, "");
  }
}
