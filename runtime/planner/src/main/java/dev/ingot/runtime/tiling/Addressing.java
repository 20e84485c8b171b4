package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.ElementType;
import java.util.stream.Stream;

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
    return Stream.of(operands)
        .allMatch(
            operand ->
                operand.count() > 0
                    && !operand.layout().isBlocked()
                    && Math.max(operand.storage().bytes(), operand.layout().bytes()) < MAX_BYTES);
  }

  /** Tells whether vectors can be loaded along {@code axis}, or one element broadcast. */
  public static boolean runsAlong(StepOperand operand, int axis) {
    long stride = operand.layout().strides().get(axis);
    return operand.size(axis) == 1
        || stride == 1
        || (stride == 0 && operand.type() == ElementType.F32);
  }
}
