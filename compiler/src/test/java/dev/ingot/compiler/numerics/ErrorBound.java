package dev.ingot.compiler.numerics;

import java.util.List;
import java.util.function.DoubleUnaryOperator;

/**
 * The error that the manual states for a pointwise function, on any target.
 *
 * @param call the function as a post-op in the text IR, where {@code three} is an input of threes
 * @param ulps the most units in the last place by which a result may differ from the exact one
 */
public record ErrorBound(String call, double ulps, Range range, DoubleUnaryOperator exact) {
  /** Half an ulp, and what the rounding of a reference in doubles may add. */
  private static final double ROUNDED = 0.5 + 1e-6;

  /** Results below this may be zero where a subnormal float is a step on the way. */
  private static final double TINY = 1e-35;

  /** Where a function's results keep their relative accuracy. */
  public enum Range {
    /** Everywhere, but for subnormal floats in the post-ops of a convolution or a product. */
    WHOLE,
    /** Everywhere, and in any kernel. */
    WITH_SUBNORMALS,
    /** Down to {@link #TINY}. */
    ABOVE_TINY,
    /** For a positive x. Elsewhere the function's factor of x fades, and the ulp is that of x. */
    POSITIVE
  }

  public static final List<ErrorBound> ALL =
      List.of(
          exactly("relu(_)", x -> Math.max(x, 0)),
          exactly("clip(_, min=0, max=6)", x -> clamp(x, 0, 6)),
          exactly("clip(_, min=-1, max=0.75)", x -> clamp(x, -1, 0.75)),
          exactly("clip(_, min=0.25)", x -> Math.max(x, 0.25)),
          exactly("thresholded_relu(_)", x -> x <= 1 ? 0 : x),
          exactly("abs(_)", Math::abs),
          exactly("neg(_)", x -> -x),
          exactly("sign(_)", Math::signum),
          exactly("floor(_)", Math::floor),
          exactly("ceil(_)", Math::ceil),
          exactly("round(_)", Math::rint),
          exactly("round_f16(_)", x -> nearest(x, 10, -14, 0x1p16)),
          exactly("round_bf16(_)", x -> nearest(x, 7, -126, 0x1p128)),
          exactly("max(_, three)", x -> Math.max(x, 3)),
          exactly("min(three, _)", x -> Math.min(x, 3)),
          exactly("gate(three, _)", x -> x <= 0 ? 0 : 3),
          exactly("rem(_, 3)", x -> x % 3),
          rounded("mod(_, 3)", x -> x % 3 < 0 ? x % 3 + 3 : x % 3),
          rounded("add(_, three)", x -> x + 3),
          rounded("sub(3, _)", x -> 3 - x),
          rounded("mul(_, 3)", x -> x * 3),
          rounded("div(_, 49)", x -> x / 49),
          rounded("div(_, three)", x -> x / 3),
          rounded("div(3, _)", x -> 3 / x),
          rounded("div(three, _)", x -> 3 / x),
          rounded("reciprocal(_)", x -> 1 / x),
          rounded("sqrt(_)", Math::sqrt),
          rounded("leaky_relu(_)", x -> x < 0 ? 0.01f * x : x),
          rounded("leaky_relu(_, alpha=0)", x -> x < 0 ? 0 * x : x),
          rounded("prelu(_, three)", x -> x < 0 ? 3 * x : x),
          rounded("prelu(_, inf)", x -> x < 0 ? Double.NEGATIVE_INFINITY : x),
          rounded("hardsigmoid(_)", x -> clamp(0.2f * x + 0.5, 0, 1)),
          rounded("sin(_)", Math::sin),
          rounded("cos(_)", Math::cos),
          within(3, "pow(_, -1)", x -> 1 / x),
          within(3, "pow(_, 0.5)", x -> Math.pow(x, 0.5)),
          within(3, "pow(_, 2)", x -> x * x),
          within(3, "pow(_, 3)", x -> x * x * x),
          within(3, "pow(_, 4)", x -> x * x * x * x),
          within(3, "pow(_, -2.5)", x -> Math.pow(x, -2.5)),
          within(3, "pow(three, _)", x -> Math.pow(3, x)),
          within(2, "softsign(_)", x -> x / (Math.abs(x) + 1)),
          within(2, "elu(_, alpha=1.5)", x -> x < 0 ? 1.5 * Math.expm1(x) : x),
          within(3, "tan(_)", Math::tan),
          within(7, "tanh(_)", Math::tanh),
          within(7, "erf(_)", ErrorBound::erf),
          new ErrorBound("log(_)", 1, Range.WITH_SUBNORMALS, Math::log),
          new ErrorBound("exp(_)", 3, Range.WITH_SUBNORMALS, Math::exp),
          new ErrorBound("softplus(_)", 4, Range.WITH_SUBNORMALS, ErrorBound::softplus),
          new ErrorBound("sigmoid(_)", 6, Range.ABOVE_TINY, ErrorBound::sigmoid),
          new ErrorBound("silu(_)", 8, Range.ABOVE_TINY, x -> x * sigmoid(x)),
          new ErrorBound("mish(_)", 8, Range.ABOVE_TINY, x -> x * Math.tanh(softplus(x))),
          new ErrorBound("hardswish(_)", 2, Range.POSITIVE, x -> x * clamp(x / 6 + 0.5, 0, 1)),
          new ErrorBound("swish(_, alpha=1.75)", 5, Range.POSITIVE, x -> x * sigmoid(1.75 * x)),
          new ErrorBound("gelu_tanh(_)", 5, Range.POSITIVE, ErrorBound::geluTanh),
          new ErrorBound("gelu(_)", 12, Range.POSITIVE, x -> x / 2 * (1 + erf(x / Math.sqrt(2)))));

  private static ErrorBound exactly(String call, DoubleUnaryOperator exact) {
    return within(0, call, exact);
  }

  private static ErrorBound rounded(String call, DoubleUnaryOperator exact) {
    return within(0.5, call, exact);
  }

  private static ErrorBound within(double ulps, String call, DoubleUnaryOperator exact) {
    return new ErrorBound(call, ulps, Range.WHOLE, exact);
  }

  public String op() {
    return call.substring(0, call.indexOf('('));
  }

  public boolean allows(double error) {
    return error <= (ulps == 0.5 ? ROUNDED : ulps);
  }

  /**
   * Returns the error of the result {@code y} at {@code x}, in ulp.
   *
   * @param flushes whether the kernel may count subnormal floats as zero
   */
  public double error(float x, float y, boolean flushes) {
    boolean flushed = flushes && range != Range.WITH_SUBNORMALS;
    if (flushed && x != 0 && Math.abs(x) < Float.MIN_NORMAL) {
      return 0;
    }
    double expected = exact.applyAsDouble(x);
    if (Double.isNaN(expected) || Float.isNaN(y)) {
      boolean isLimit = range == Range.POSITIVE && x == Float.NEGATIVE_INFINITY && y == 0;
      return isLimit || Double.isNaN(expected) == Float.isNaN(y) ? 0 : Double.POSITIVE_INFINITY;
    }
    double negligible = range == Range.ABOVE_TINY ? TINY : flushed ? 2 * Float.MIN_NORMAL : 0;
    if (Math.max(Math.abs(expected), Math.abs(y)) < negligible) {
      return 0;
    }
    double size = Math.abs(range == Range.POSITIVE && x < 0 ? x : expected);
    int exponent = Math.getExponent(clamp(size, Float.MIN_NORMAL, Float.MAX_VALUE));
    return Math.scalb(Math.abs(finite(y) - finite(expected)), 23 - exponent);
  }

  @Override
  public String toString() {
    return call;
  }

  /** Counts an overflow as the number that would follow the greatest float. */
  private static double finite(double value) {
    return clamp(value, -0x1p128, 0x1p128);
  }

  private static double clamp(double x, double min, double max) {
    return Math.min(Math.max(x, min), max);
  }

  /** Rounds to a float of so many bits of fraction. IEEE's remainder breaks ties to even. */
  private static double nearest(double x, int bits, int minExponent, double overflow) {
    double step = Math.scalb(1.0, Math.max(Math.getExponent(x), minExponent) - bits);
    double rounded = Double.isFinite(x) ? x - Math.IEEEremainder(x, step) : x;
    return Math.abs(rounded) >= overflow ? x * Double.POSITIVE_INFINITY : rounded;
  }

  private static double sigmoid(double x) {
    return 1 / (1 + Math.exp(-x));
  }

  private static double softplus(double x) {
    return x > 40 ? x : Math.log1p(Math.exp(x));
  }

  private static double geluTanh(double x) {
    return x * sigmoid(Math.sqrt(8 / Math.PI) * (x + 0.044715 * x * x * x));
  }

  /** Sums Taylor's series, which the product does not use, to 1e-9 wherever the sum is below 1. */
  private static double erf(double x) {
    if (!(Math.abs(x) < 4.3)) {
      return Math.signum(x);
    }
    double sum = 0;
    double power = x;
    for (int n = 0; Math.abs(power) > 1e-12 * Math.abs(sum); n++) {
      sum += power / (2 * n + 1);
      power *= -x * x / (n + 1);
    }
    return 2 / Math.sqrt(Math.PI) * sum;
  }
}
