package dev.ingot.runtime.isa;

/** The lane-wise instructions with one operand. */
public enum UnaryVectorOp {
  SQRT,
  /** Rounds to the nearest whole float, and ties to the even one. */
  ROUND,
  FLOOR,
  CEIL,
  FROM_INTS,
  /**
   * Widens the {@code f16} in each lane, whose upper half is zero. It may change the first
   * temporary.
   */
  FROM_HALVES,
  /** Rounds as {@link #ROUND} does. The floats must be in the range of integers. */
  TO_INTS
}
