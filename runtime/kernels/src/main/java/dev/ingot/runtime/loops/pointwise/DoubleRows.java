package dev.ingot.runtime.loops.pointwise;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/** The pointwise functions on rows of {@code f64}, which hold the bits of each. */
final class DoubleRows {
  private DoubleRows() {}

  static void apply(OpCall call, long[] x, int count) {
    if (call.op() == Unary.RELU) {
      for (int i = 0; i < count; i++) {
        x[i] = Double.doubleToRawLongBits(Math.max(Double.longBitsToDouble(x[i]), 0));
      }
      return;
    }
    // The op's own evaluation is already the JDK's functions in full precision.
    double[] values = new double[count];
    Arrays.setAll(values, i -> Double.longBitsToDouble(x[i]));
    Tensor results = call.evaluate(List.of(Tensor.of(values, count)));
    for (int i = 0; i < count; i++) {
      x[i] = Double.doubleToRawLongBits(results.getDouble(i));
    }
  }

  static void combine(Binary f, long[] a, long[] b, long[] result, int count) {
    boolean compares = f.resultType(ElementType.F64) == ElementType.BOOL;
    for (int i = 0; i < count; i++) {
      double x = Double.longBitsToDouble(a[i]);
      double y = Double.longBitsToDouble(b[i]);
      result[i] =
          compares ? (holds(f, x, y) ? 1 : 0) : Double.doubleToRawLongBits(combine(f, x, y));
    }
  }

  static double combine(Binary f, double a, double b) {
    return switch (f) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> a / b;
      case MAX -> Math.max(a, b);
      case MIN -> Math.min(a, b);
      // Java alone makes NaN of 1 to a power that is not finite.
      case POW -> a == 1 || (a == -1 && Double.isInfinite(b)) ? 1 : Math.pow(a, b);
      case MOD -> a % b != 0 && (a < 0) != (b < 0) ? a % b + b : a % b;
      case REM -> a % b;
      case PRELU -> a < 0 ? a * b : a;
      case GATE -> b <= 0 ? 0 : a;
      default -> throw new IllegalArgumentException(f + " gives no floats");
    };
  }

  static boolean holds(Binary comparison, double a, double b) {
    return switch (comparison) {
      case EQUAL -> a == b;
      case LESS -> a < b;
      case LESS_OR_EQUAL -> a <= b;
      case GREATER -> a > b;
      case GREATER_OR_EQUAL -> a >= b;
      default -> throw new IllegalArgumentException(comparison + " is no comparison");
    };
  }
}
