package dev.ingot.ir.view;

import dev.ingot.ir.type.Dim;
import java.util.function.BinaryOperator;

/**
 * The arithmetic that a {@link StridedView} needs of its sizes and strides. Two sizes count as the
 * same only if {@code equals} says so.
 */
public record SizeArithmetic<S>(S zero, S one, BinaryOperator<S> sum, BinaryOperator<S> product) {
  /** For sizes that are known. */
  public static final SizeArithmetic<Long> NUMBERS =
      new SizeArithmetic<>(0L, 1L, Long::sum, (a, b) -> a * b);

  /** Returns the arithmetic for GPU code, which is generated before the sizes are known. */
  public static SizeArithmetic<Dim> symbolic() {
    return new SizeArithmetic<>(Dim.ZERO, Dim.ONE, Dim::plus, Dim::times);
  }

  S plus(S left, S right) {
    return sum.apply(left, right);
  }

  S times(S left, S right) {
    return product.apply(left, right);
  }

  boolean isOne(S size) {
    return one.equals(size);
  }
}
