package dev.ingot.runtime.primitive;

/** The part that an argument plays in a primitive. */
public enum Role {
  SOURCE,
  /** The right operand of a binary primitive. */
  OTHER,
  WEIGHTS,
  BIAS,
  SCALE,
  SHIFT,
  /** One {@code i32} that is subtracted from every element of the source. */
  ZERO_POINT,
  /**
   * Factors for the sums of an integer matmul or convolution: one, or one for each output channel.
   */
  WEIGHT_SCALES,
  /** The gradient of a forward primitive's result. */
  GRADIENT,
  /** For each result of a max pooling, the number of the tap that won. */
  WINNERS,
  RESULT
}
