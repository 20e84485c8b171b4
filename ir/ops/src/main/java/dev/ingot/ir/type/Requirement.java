package dev.ingot.ir.type;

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
}
