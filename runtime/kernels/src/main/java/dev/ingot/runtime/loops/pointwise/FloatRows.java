package dev.ingot.runtime.loops.pointwise;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;

/** The pointwise functions on rows of floats. Each has a loop of its own, to be vectorised. */
public final class FloatRows {
  /** From here on the error function is 1 to a float's precision. */
  private static final double ERF_SATURATES = 4;

  /** Below this, two terms of a series give {@code expm1} and {@code log1p} to 1e-10. */
  private static final double SMALL = 1e-5;

  /** From here on the factor of x in a mish is 1 to a double's precision. */
  private static final double MISH_SATURATES = 20;

  private FloatRows() {}

  public static void apply(Unary f, float alpha, float beta, float[] x, int count) {
    if (f == Unary.CLIP) {
      for (int i = 0; i < count; i++) {
        x[i] = Math.min(Math.max(x[i], alpha), beta);
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      x[i] = (float) apply(f, alpha, beta, x[i]);
    }
  }

  private static double apply(Unary f, double alpha, double beta, double x) {
    return switch (f) {
      case RELU -> Math.max(x, 0);
      case SIGMOID -> sigmoid(x);
      case TANH -> Math.tanh(x);
      case HARDSWISH -> x * clip(x / 6 + 0.5, 0, 1);
      case HARDSIGMOID -> clip(alpha * x + beta, 0, 1);
      case SILU -> x * sigmoid(x);
      case LEAKY_RELU -> x < 0 ? alpha * x : x;
      case CLIP -> clip(x, alpha, beta);
      case GELU -> x / 2 * (1 + erf(x / Math.sqrt(2)));
      case GELU_TANH ->
          x / 2 * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x)));
      case ELU -> x < 0 ? alpha * expm1(x) : x;
      case SOFTPLUS -> softplus(x);
      case MISH -> mish(x);
      case ABS -> Math.abs(x);
      case NEG -> -x;
      case SIGN -> Math.signum(x);
      case EXP -> Math.exp(x);
      case LOG -> Math.log(x);
      case SQRT -> Math.sqrt(x);
      case RECIPROCAL -> 1 / x;
      case ERF -> erf(x);
      case FLOOR -> Math.floor(x);
      case CEIL -> Math.ceil(x);
      case ROUND -> Math.rint(x);
      case ROUND_F16 -> Numbers.roundToHalf(ElementType.F16, x);
      case ROUND_BF16 -> Numbers.roundToHalf(ElementType.BF16, x);
      case SIN -> Math.sin(x);
      case COS -> Math.cos(x);
      case NOT -> throw new IllegalArgumentException(f + " takes no floats");
    };
  }

  static void affine(float scale, float shift, float[] x, int count) {
    for (int i = 0; i < count; i++) {
      x[i] = scale * x[i] + shift;
    }
  }

  public static void combine(Binary f, float[] a, float[] b, float[] result, int count) {
    switch (f) {
      case ADD -> {
        for (int i = 0; i < count; i++) {
          result[i] = a[i] + b[i];
        }
      }
      case MUL -> {
        for (int i = 0; i < count; i++) {
          result[i] = a[i] * b[i];
        }
      }
      case MAX -> {
        for (int i = 0; i < count; i++) {
          result[i] = Math.max(a[i], b[i]);
        }
      }
      case MIN -> {
        for (int i = 0; i < count; i++) {
          result[i] = Math.min(a[i], b[i]);
        }
      }
      default -> {
        for (int i = 0; i < count; i++) {
          // Rounding a result in doubles gives the same float as the operation in floats.
          result[i] = (float) DoubleRows.combine(f, a[i], b[i]);
        }
      }
    }
  }

  static void compare(Binary f, float[] a, float[] b, long[] result, int count) {
    for (int i = 0; i < count; i++) {
      result[i] = DoubleRows.holds(f, a[i], b[i]) ? 1 : 0;
    }
  }

  private static double clip(double x, double min, double max) {
    return Math.min(Math.max(x, min), max);
  }

  private static double sigmoid(double x) {
    return 1 / (1 + Math.exp(-x));
  }

  private static double softplus(double x) {
    return Math.max(x, 0) + log1p(Math.exp(-Math.abs(x)));
  }

  /** With {@code n = eˣ (eˣ + 2)}, the tanh of the softplus is {@code n / (n + 2)}. */
  private static double mish(double x) {
    double exponential = Math.exp(Math.min(x, MISH_SATURATES));
    double n = exponential * (exponential + 2);
    return x * (n / (n + 2));
  }

  // The JDK's expm1 and log1p are native calls, while its exp and log are intrinsics.

  private static double expm1(double x) {
    return Math.abs(x) < SMALL ? x + x * x / 2 : Math.exp(x) - 1;
  }

  private static double log1p(double x) {
    return Math.abs(x) < SMALL ? x - x * x / 2 : Math.log(1 + x);
  }

  /** Sums the series whose terms all have one sign, so that nothing cancels. */
  private static double erf(double x) {
    if (!(Math.abs(x) < ERF_SATURATES)) {
      return Math.signum(x);
    }
    double term = x;
    double sum = x;
    for (int n = 3; Math.abs(term) > 1e-9 * Math.abs(sum); n += 2) {
      term *= 2 * x * x / n;
      sum += term;
    }
    return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
  }
}
