package dev.ingot.runtime.isa;

/** The predicates by which two vectors of floats are compared. */
public enum FloatPredicate {
  EQUAL,
  LESS,
  LESS_OR_EQUAL,
  GREATER_OR_EQUAL,
  GREATER,
  /** Unlike all others, it holds if either operand is NaN. */
  NOT_LESS
}
