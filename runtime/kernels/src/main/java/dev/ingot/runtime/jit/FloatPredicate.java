package dev.ingot.runtime.jit;

/** The predicates by which two vectors of floats are compared. */
enum FloatPredicate {
  EQUAL(0x00),
  LESS(0x11),
  LESS_OR_EQUAL(0x12),
  GREATER_OR_EQUAL(0x1D),
  GREATER(0x1E),
  /** Holds if either operand is NaN. */
  UNORDERED(0x03),
  /** Unlike {@link #GREATER_OR_EQUAL}, it also holds if either operand is NaN. */
  NOT_LESS(0x15);

  /** The immediate of {@code vcmpps}. */
  final int code;

  FloatPredicate(int code) {
    this.code = code;
  }
}
