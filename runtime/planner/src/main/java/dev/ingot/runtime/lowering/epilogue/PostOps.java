package dev.ingot.runtime.lowering.epilogue;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * Makes lowered post-ops. Transpositions have been moved to the end of their sequence, so an
 * operand has the axes of the kernel's own result, with size 1 where it broadcasts.
 */
public final class PostOps {
  private PostOps() {}

  static BoundPostOp<StepOperand> unary(OpCall call) {
    return BoundPostOp.of(call, List.of());
  }

  public static BoundPostOp<StepOperand> cast(ElementType type) {
    return unary(OpCall.of(Conversion.CAST).with(Attributes.TYPE, type));
  }

  static BoundPostOp<StepOperand> saturate(ElementType type) {
    return unary(OpCall.of(Lowered.SATURATE).with(Attributes.TYPE, type));
  }

  static BoundPostOp<StepOperand> clip(float min, float max) {
    return unary(Unary.CLIP.with(min, max));
  }

  static BoundPostOp<StepOperand> affine(float scale, float shift) {
    return unary(Lowered.affine(scale, shift));
  }

  static BoundPostOp<StepOperand> times(float scale) {
    return affine(scale, -0f);
  }

  /** Returns the division of a sum by its count. A product with the inverse would round twice. */
  public static BoundPostOp<StepOperand> dividing(ElementType type, long count, int rank) {
    return BoundPostOp.binary(
        Binary.DIV, StepOperand.scalar(type, (double) count).expanded(Dims.filled(rank, 1)));
  }

  public static boolean isBinary(BoundPostOp<StepOperand> postOp) {
    return postOp.op() instanceof Binary;
  }

  static boolean saturates(BoundPostOp<StepOperand> postOp) {
    return postOp.op() == Lowered.SATURATE;
  }

  /** Tells whether a merged or inverted factor has kept all its digits. */
  static boolean isNormal(float scale) {
    return Float.isFinite(scale) && Math.abs(scale) >= Float.MIN_NORMAL;
  }

  /** Returns the element type that {@code postOp} makes of a running value's. */
  static ElementType resultType(BoundPostOp<StepOperand> postOp, ElementType running) {
    if (postOp.op() instanceof Binary function) {
      return function.resultType(running);
    }
    return saturates(postOp) || postOp.op() instanceof Conversion
        ? postOp.get(Attributes.TYPE)
        : running;
  }
}
