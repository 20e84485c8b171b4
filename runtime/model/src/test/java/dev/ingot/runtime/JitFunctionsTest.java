package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.jit.Functions;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The generated pointwise functions on each instruction set. The compiler's {@code AccuracyTest}
 * measures their error on the widest one.
 */
class JitFunctionsTest {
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

  static Stream<Unary> functions() {
    return Stream.of(Unary.values()).filter(Functions::has);
  }

  @ParameterizedTest
  @MethodSource("functions")
  void givesTheSameBitsOnEachInstructionSet(Unary function) {
    List<Machine> machines = Machine.each();
    assumeTrue(machines.size() > 1, "this processor has one instruction set");
    float[] parameters = Arrays.copyOf(new float[] {0.25f, 0.75f}, function.parameters().size());
    List<float[]> results =
        machines.stream()
            .map(
                machine ->
                    machine.run(k -> k.unary(function, k.input(0), parameters).as("y"), ARGUMENTS))
            .map(Tensor::toFloatArray)
            .toList();
    int first = Arrays.mismatch(results.get(0), results.get(1));
    assertThat(first).as("at %s", ARGUMENTS.getDouble(Math.max(first, 0))).isNegative();
  }

  @ParameterizedTest
  @EnumSource(names = {"ADD", "SUB", "MUL", "DIV", "MAX", "MIN", "PRELU", "GATE"})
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
              .isEqualTo(
                  (float)
                          OpCall.of(function)
                              .evaluate(List.of(Tensor.scalar((float) a), Tensor.scalar((float) b)))
                              .getDouble(0)
                      + 0f);
        }
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"REDUCE_SUM", "REDUCE_MAX", "REDUCE_MIN"})
  void foldsNanFromEachLaneIntoItsOwnRowOrColumn(Reduce reduction) {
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

  @Test
  void maxPoolKeepsNanFromEachTap() {
    for (Machine machine : Machine.each()) {
      Tensor x = Tensor.zeros(ElementType.F32, 1, 19, 3, 3);
      IntStream.range(0, 9).forEach(tap -> x.setDouble(2 * tap * 9 + tap, Double.NaN));
      Tensor y = machine.run(k -> k.maxPool(k.input(0), WindowGeometry.of(2), 3, 3).as("y"), x);
      assertThat(IntStream.range(0, 19).filter(channel -> Double.isNaN(y.getDouble(channel))))
          .containsExactly(0, 2, 4, 6, 8, 10, 12, 14, 16);
    }
  }

  private static Tensor vector(DoubleStream values) {
    double[] all = values.toArray();
    Tensor tensor = Tensor.zeros(ElementType.F32, all.length);
    IntStream.range(0, all.length).forEach(i -> tensor.setDouble(i, all[i]));
    return tensor;
  }
}
