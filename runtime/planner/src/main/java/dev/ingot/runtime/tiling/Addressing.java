package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;

/** Which operands JIT kernels can address, and load vectors from. */
public final class Addressing {
  /** JIT kernels hold offsets of 32 bits, which may reach as far again beyond a tensor. */
  public static final long MAX_BYTES = 1L << 30;

  /** Says in a remark why {@link #reaches} is false. */
  public static final String OUT_OF_REACH =
      "an operand is empty, blocked, or beyond the 1 GiB that 32-bit offsets reach";

  private Addressing() {}

  /**
   * Tells whether JIT kernels can address all of {@code operands}, which are not empty: as they
   * lie, and as a dense copy, which for a broadcast is the larger of the two.
   */
  public static boolean reaches(StepOperand... operands) {
    for (StepOperand operand : operands) {
      if (operand.isEmpty()
          || operand.layout().isBlocked()
          || !operand.storage().symBytes().isLessThan(MAX_BYTES)
          || !operand.layout().symBytes().isLessThan(MAX_BYTES)) {
        return false;
      }
    }
    return true;
  }

  /** Tells whether JIT kernels can address dense floats of {@code shape}. */
  public static boolean reachesFloats(Dims shape) {
    return shape.symProduct().isLessThan(MAX_BYTES / Float.BYTES);
  }

  /** Tells whether vectors can be loaded along {@code axis}, or one element broadcast. */
  public static boolean runsAlong(StepOperand operand, int axis) {
    Dims strides = operand.layout().strides();
    return operand.shape().has(axis, 1)
        || strides.has(axis, 1)
        || (strides.has(axis, 0) && operand.type() == ElementType.F32);
  }
}
