package dev.ingot.runtime.isa;

/** The lane-wise instructions with one operand. */
public enum UnaryVectorOp {
  SQRT,
  /** Rounds to the nearest whole float, and ties to the even one. */
  ROUND,
  FLOOR,
  CEIL,
  FROM_INTS,
  /** Rounds as {@link #ROUND} does. The floats must be in the range of integers. */
  TO_INTS
}
