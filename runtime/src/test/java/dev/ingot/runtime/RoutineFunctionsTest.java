package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.program.Binary;
import dev.ingot.runtime.program.Reduction;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.routines.Functions;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Comparator;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The generated pointwise functions against doubles, over all floats. */
class RoutineFunctionsTest {
  private static final double[] SPECIAL = {
    0.0,
    -0.0,
    0.5,
    -0.5,
    1,
    -1.5,
    2.5,
    Float.MIN_VALUE,
    -Float.MIN_NORMAL,
    Float.MAX_VALUE,
    -Float.MAX_VALUE,
    Double.POSITIVE_INFINITY,
    Double.NEGATIVE_INFINITY,
    Double.NaN
  };

  /** The error of one rounding. */
  private static final double ROUNDING = 0x1p-24;

  /** The exponential counts as zero from a little above the smallest normal float down. */
  private static final double VANISHING = 1.5 * Float.MIN_NORMAL;

  /** Floats of each exponent, and many more between -100 and 100. */
  private static final Tensor ARGUMENTS =
      vector(
          Stream.of(
                  Arrays.stream(SPECIAL),
                  LongStream.range(0, 40_000)
                      .mapToDouble(i -> Float.intBitsToFloat((int) (i * 107_375))),
                  IntStream.range(-20_000, 20_000).mapToDouble(i -> i * 0.0050001),
                  IntStream.range(-20_000, 20_000).mapToDouble(i -> i * 0.00050001))
              .flatMapToDouble(values -> values));

  /** A function, whose result may be off by {@code absolute + relative * |exact|}. */
  private record Bound(
      Unary function, double relative, double absolute, DoubleUnaryOperator exact) {
    @Override
    public String toString() {
      return function.toString();
    }
  }

  static Stream<Bound> bounds() {
    return Stream.of(
        new Bound(Unary.RELU, 0, 0, x -> Math.max(0, x)),
        new Bound(Unary.CLIP, 0, 0, x -> Math.max(0.25, Math.min(0.75, x))),
        new Bound(Unary.ABS, 0, 0, Math::abs),
        new Bound(Unary.NEG, 0, 0, x -> -x),
        new Bound(Unary.FLOOR, 0, 0, Math::floor),
        new Bound(Unary.CEIL, 0, 0, Math::ceil),
        new Bound(Unary.ROUND, 0, 0, Math::rint),
        new Bound(Unary.SQRT, ROUNDING, 0, Math::sqrt),
        new Bound(Unary.RECIPROCAL, ROUNDING, Float.MIN_VALUE, x -> 1 / x),
        new Bound(Unary.LEAKY_RELU, 0, Float.MIN_VALUE, x -> x < 0 ? 0.25 * x : x),
        new Bound(Unary.HARDSIGMOID, ROUNDING, 0, x -> unit(0.25 * x + 0.75)),
        new Bound(Unary.HARDSWISH, 1.5e-7, 6e-8, x -> x * unit(x / 6 + 0.5)),
        new Bound(Unary.EXP, 2.5e-7, VANISHING, Math::exp),
        new Bound(Unary.SIGMOID, 3e-7, VANISHING, x -> 1 / (1 + Math.exp(-x))),
        new Bound(Unary.SILU, 3e-7, 100 * VANISHING, x -> x / (1 + Math.exp(-x))),
        new Bound(Unary.ELU, 0, 6e-8, x -> x < 0 ? 0.25 * Math.expm1(x) : x),
        new Bound(Unary.MISH, 5e-7, 100 * VANISHING, x -> x * Math.tanh(Math.log1p(Math.exp(x)))),
        new Bound(Unary.TANH, 4e-7, Float.MIN_VALUE, Math::tanh),
        new Bound(Unary.ERF, 4e-7, Float.MIN_VALUE, RoutineFunctionsTest::erf),
        // At minus infinity it takes its limit.
        new Bound(
            Unary.GELU, ROUNDING, 2e-7, x -> x < -10 ? 0 : x * (1 + erf(x / Math.sqrt(2))) / 2),
        new Bound(Unary.GELU_TANH, 2e-7, 1e-7, RoutineFunctionsTest::geluTanh));
  }

  @Test
  void hasBoundForEachFunction() {
    assertThat(bounds().map(Bound::function))
        .containsExactlyInAnyOrderElementsOf(
            Stream.of(Unary.values()).filter(Functions::has).toList());
  }

  @ParameterizedTest
  @MethodSource("bounds")
  void keepsWithinItsBound(Bound bound) {
    float[] parameters = Arrays.copyOf(new float[] {0.25f, 0.75f}, bound.function.parameterCount());
    for (Machine machine : Machine.each()) {
      Tensor y =
          machine.run(k -> k.unary(bound.function, k.input(0), parameters).as("y"), ARGUMENTS);
      double[] errors =
          IntStream.range(0, y.elementCount())
              .mapToDouble(i -> error(bound, ARGUMENTS.getDouble(i), y.getDouble(i)))
              .toArray();
      int worst =
          IntStream.range(0, errors.length)
              .boxed()
              .max(Comparator.comparingDouble(i -> errors[i]))
              .orElseThrow();
      assertThat(errors[worst])
          .as("%s gives %s at %s", machine, y.getDouble(worst), ARGUMENTS.getDouble(worst))
          .isLessThanOrEqualTo(1);
    }
  }

  /** Returns the error as a share of what the bound allows. */
  private static double error(Bound bound, double x, double y) {
    double exact = bound.exact.applyAsDouble(x);
    if (y == (float) exact || (Double.isNaN(y) && Double.isNaN(exact))) {
      return 0;
    }
    double error = Math.abs(y - exact) / (bound.absolute + bound.relative * Math.abs(exact));
    return Double.isNaN(error) ? Double.POSITIVE_INFINITY : error;
  }

  @ParameterizedTest
  @EnumSource(names = {"ADD", "SUB", "MUL", "DIV", "MAX", "MIN"})
  void combinesSpecialValuesExactlyFromEitherSide(Binary function) {
    Tensor values = vector(Arrays.stream(SPECIAL));
    int count = SPECIAL.length;
    for (Machine machine : Machine.each()) {
      for (boolean reversed : new boolean[] {false, true}) {
        Tensor y =
            machine.run(
                k -> {
                  var start =
                      k.cast(k.input(0).reshaped(count, 1).expanded(count, count), ElementType.F32);
                  return (reversed
                          ? start.thenReversed(function, k.input(0))
                          : start.then(function, k.input(0)))
                      .as("y");
                },
                values);
        for (int i = 0; i < count * count; i++) {
          double a = SPECIAL[reversed ? i % count : i / count];
          double b = SPECIAL[reversed ? i / count : i % count];
          // Of two zeros, a maximum may take either. Adding zero makes them equal.
          assertThat((Object) ((float) y.getDouble(i) + 0f))
              .as("%s of %s and %s", function, a, b)
              .isEqualTo((float) Formulas.binary(function, a, b) + 0f);
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"SUM", "MAX", "MIN"})
  void foldsNanFromEachLaneIntoItsOwnRowOrColumn(Reduction reduction) {
    int size = 83;
    Tensor x = Tensor.zeros(ElementType.F32, size, size);
    IntStream.range(0, size)
        .filter(i -> i % 3 > 0)
        .forEach(i -> x.setDouble(i * size + i, Double.NaN));
    for (Machine machine : Machine.each()) {
      for (int axis : new int[] {0, 1}) {
        Tensor y = machine.run(k -> k.reduce(reduction, k.input(0), axis).as("y"), x);
        assertThat(IntStream.range(0, size))
            .allMatch(i -> i % 3 > 0 ? Double.isNaN(y.getDouble(i)) : y.getDouble(i) == 0);
      }
    }
  }

  private static Tensor vector(DoubleStream values) {
    double[] all = values.toArray();
    Tensor tensor = Tensor.zeros(ElementType.F32, all.length);
    IntStream.range(0, all.length).forEach(i -> tensor.setDouble(i, all[i]));
    return tensor;
  }

  private static double unit(double x) {
    return Math.max(0, Math.min(1, x));
  }

  private static double geluTanh(double x) {
    return x * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x * x * x))) / 2;
  }

  /** Sums a series whose terms all have one sign. */
  private static double erf(double x) {
    if (Math.abs(x) > 6) {
      return Math.signum(x);
    }
    double sum = 0;
    double term = x;
    for (int n = 1; Math.abs(term) > 1e-17 * Math.abs(sum); n++) {
      sum += term;
      term *= 2 * x * x / (2 * n + 1);
    }
    return 2 / Math.sqrt(Math.PI) * Math.exp(-x * x) * sum;
  }
}
