package dev.ingot.runtime.loops;

import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Unary;
import dev.ingot.tensor.ElementType;

/** One function of a {@link PointwiseLoop}, for a running value of one element type. */
public final class RowFunction {
  /** Changes the first {@code count} elements of {@code running}. */
  interface Body {
    void apply(Row running, Row other, int count);
  }

  final Body body;

  /** Whether it reads the loop's next operand. */
  final boolean hasOperand;

  private RowFunction(boolean hasOperand, Body body) {
    this.hasOperand = hasOperand;
    this.body = body;
  }

  public static RowFunction unary(Unary f, float alpha, float beta, ElementType type) {
    return new RowFunction(
        false,
        type == ElementType.F32
            ? (running, other, count) -> FloatRows.apply(f, alpha, beta, running.floats, count)
            : (running, other, count) -> IntegerRows.apply(f, type, running.longs, count));
  }

  /** Computes {@code scale * x + shift} on floats. */
  public static RowFunction affine(float scale, float shift) {
    return new RowFunction(
        false, (running, other, count) -> FloatRows.affine(scale, shift, running.floats, count));
  }

  /** Combines the running value with an operand, which is on the left if {@code reversed}. */
  public static RowFunction binary(Binary f, boolean reversed, ElementType type) {
    return new RowFunction(
        true,
        (running, other, count) -> {
          Row left = reversed ? other : running;
          Row right = reversed ? running : other;
          if (type != ElementType.F32) {
            IntegerRows.combine(f, type, left.longs, right.longs, running.longs, count);
          } else if (f.resultType(type) == ElementType.BOOL) {
            FloatRows.compare(f, left.floats, right.floats, running.longs, count);
          } else {
            FloatRows.combine(f, left.floats, right.floats, running.floats, count);
          }
        });
  }

  public static RowFunction cast(ElementType from, ElementType to) {
    return new RowFunction(
        false,
        (running, other, count) -> {
          if (from == ElementType.F32 && to != ElementType.F32) {
            FloatRows.truncate(running.floats, to, running.longs, count);
          } else if (from != ElementType.F32 && to == ElementType.F32) {
            IntegerRows.toFloats(running.longs, from, running.floats, count);
          }
          IntegerRows.wrap(to, running.longs, count);
        });
  }

  /** Converts whole floats to an 8-bit type, with its bounds for those outside it. */
  public static RowFunction saturate(ElementType to) {
    int low = to == ElementType.U8 ? 0 : Byte.MIN_VALUE;
    return new RowFunction(
        false,
        (running, other, count) -> {
          for (int i = 0; i < count; i++) {
            running.longs[i] = Math.max(low, Math.min(low + 255, (int) running.floats[i]));
          }
        });
  }
}
