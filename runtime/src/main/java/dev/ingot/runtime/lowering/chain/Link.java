package dev.ingot.runtime.lowering.chain;

import dev.ingot.runtime.loops.RowFunction;
import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Formula;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;

/**
 * One pointwise function of a kernel's chain. Transpositions have been moved to the end, so every
 * link speaks of the axes of the kernel's own result.
 */
public sealed interface Link {
  /** Returns the division of a sum by its count. A product with the inverse would round twice. */
  static Link dividing(ElementType type, long count, int rank) {
    return new Combine(
        Binary.DIV, Operand.scalar(type, (double) count).expanded(Dims.filled(rank, 1)), false);
  }

  default ElementType resultType(ElementType running) {
    return running;
  }

  /** Returns the link in Java, which every link but a formula has. */
  RowFunction inJava(ElementType running);

  /** A function of the running value alone. */
  record Apply(Unary function, float alpha, float beta) implements Link {
    @Override
    public RowFunction inJava(ElementType running) {
      return RowFunction.unary(function, alpha, beta, running);
    }
  }

  /** A formula of the running value. Where no routine takes it, it becomes other links. */
  record Evaluate(String name, Formula formula) implements Link {
    @Override
    public RowFunction inJava(ElementType running) {
      throw new IllegalStateException(name + " has not been expanded");
    }
  }

  /** Computes {@code scale * x + shift}. A shift of minus zero keeps the sign of a zero. */
  record Affine(float scale, float shift) implements Link {
    /** Tells whether a merged or inverted factor has kept all its digits. */
    static boolean isNormal(float scale) {
      return Float.isFinite(scale) && Math.abs(scale) >= Float.MIN_NORMAL;
    }

    public static Affine times(float scale) {
      return new Affine(scale, -0f);
    }

    @Override
    public RowFunction inJava(ElementType running) {
      return RowFunction.affine(scale, shift);
    }
  }

  /** A function with an operand of the running value's rank, whose broadcast axes have size 1. */
  record Combine(Binary function, Operand other, boolean reversed) implements Link {
    @Override
    public ElementType resultType(ElementType running) {
      return function.resultType(running);
    }

    @Override
    public RowFunction inJava(ElementType running) {
      return RowFunction.binary(function, reversed, running);
    }
  }

  /** A conversion that truncates and wraps. */
  record Cast(ElementType type) implements Link {
    @Override
    public ElementType resultType(ElementType running) {
      return type;
    }

    @Override
    public RowFunction inJava(ElementType running) {
      return RowFunction.cast(running, type);
    }
  }

  /** A conversion of whole floats to an 8-bit type, which stops at its bounds. */
  record Saturate(ElementType type) implements Link {
    @Override
    public ElementType resultType(ElementType running) {
      return type;
    }

    @Override
    public RowFunction inJava(ElementType running) {
      return RowFunction.saturate(type);
    }
  }
}
