package dev.ingot.runtime.loops.pointwise;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;

/**
 * The Java code for one post-op of a {@link PointwiseLoop}, for a running value of one element
 * type.
 */
public final class RowFunction {
  /** Changes the first {@code count} elements of {@code running}. */
  public interface RowUpdate {
    void apply(RowBuffer running, RowBuffer other, int count);
  }

  public final RowUpdate body;

  /** Whether it reads the loop's next operand. */
  final boolean hasOperand;

  final ElementType resultType;

  private RowFunction(boolean hasOperand, ElementType resultType, RowUpdate body) {
    this.hasOperand = hasOperand;
    this.resultType = resultType;
    this.body = body;
  }

  /** Returns the code for a lowered post-op. A composite one of {@code f32} has been expanded. */
  static RowFunction of(PostOp postOp, ElementType running) {
    OpCall call = postOp.call();
    if (call.op() instanceof UnaryFunction && running == ElementType.F64) {
      return new RowFunction(
          false, running, (row, other, count) -> DoubleRows.apply(call, row.longs, count));
    }
    if (call.op() instanceof Unary f) {
      return unary(f, f.parameter(call, 0), f.parameter(call, 1), running);
    }
    if (call.op() instanceof Binary f) {
      return binary(f, postOp.reversed(), running);
    }
    if (call.op() == Lowered.AFFINE) {
      return affine(call.get(Lowered.SCALE), call.get(Lowered.SHIFT));
    }
    return call.op() == Lowered.SATURATE
        ? saturate(call.get(Attributes.TYPE))
        : cast(running, call.get(Attributes.TYPE));
  }

  private static RowFunction unary(Unary f, float alpha, float beta, ElementType type) {
    return new RowFunction(
        false,
        type,
        type == ElementType.F32
            ? (running, other, count) -> FloatRows.apply(f, alpha, beta, running.floats, count)
            : (running, other, count) -> IntegerRows.apply(f, type, running.longs, count));
  }

  /** Computes {@code scale * x + shift} on floats. */
  private static RowFunction affine(float scale, float shift) {
    return new RowFunction(
        false,
        ElementType.F32,
        (running, other, count) -> FloatRows.affine(scale, shift, running.floats, count));
  }

  /** Combines the running value with an operand, which is on the left if {@code reversed}. */
  public static RowFunction binary(Binary f, boolean reversed, ElementType type) {
    return new RowFunction(
        true,
        f.resultType(type),
        (running, other, count) -> {
          RowBuffer left = reversed ? other : running;
          RowBuffer right = reversed ? running : other;
          if (type == ElementType.F64) {
            DoubleRows.combine(f, left.longs, right.longs, running.longs, count);
          } else if (type != ElementType.F32) {
            IntegerRows.combine(f, type, left.longs, right.longs, running.longs, count);
          } else if (f.resultType(type) == ElementType.BOOL) {
            FloatRows.compare(f, left.floats, right.floats, running.longs, count);
          } else {
            FloatRows.combine(f, left.floats, right.floats, running.floats, count);
          }
        });
  }

  private static RowFunction cast(ElementType from, ElementType to) {
    return new RowFunction(
        false, to, (running, other, count) -> CastRows.cast(from, to, running, count));
  }

  /** Converts whole floats to an 8-bit type, with its bounds for those outside it. */
  private static RowFunction saturate(ElementType to) {
    int low = (int) Numbers.lowest(to);
    return new RowFunction(
        false,
        to,
        (running, other, count) -> {
          for (int i = 0; i < count; i++) {
            running.longs[i] = Math.max(low, Math.min(low + 255, (int) running.floats[i]));
          }
        });
  }
}
