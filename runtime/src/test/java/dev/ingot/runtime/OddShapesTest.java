package dev.ingot.runtime;

import static dev.ingot.runtime.program.Binary.ADD;
import static dev.ingot.runtime.program.Binary.MUL;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.plan.GuardedArena;
import dev.ingot.runtime.program.Kernel;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.Reduction;
import dev.ingot.runtime.program.Unary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.program.Window;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.file.WeightFormat;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Generated routines at shapes that are far from those of the usual models. */
class OddShapesTest {
  private static final long MILLION = 1_000_000;
  private static final byte[] WEIGHTS = ModelLoader.weights(List.of(Tensor.zeros(F32, 1024)));

  private static Value weight(Recorder k, long... shape) {
    return k.weight("w", F32, WeightFormat.HEADER_BYTES, shape);
  }

  private static Arguments shape(String name, Dims x, BiFunction<Recorder, Value, Kernel> body) {
    return Arguments.of(name, x, body);
  }

  static Stream<Arguments> lopsidedPrograms() {
    Window causal = Window.of(1).dilations(20_000).pads(40_000, 0);
    return Stream.of(
        shape(
            "a long signal",
            Dims.of(1, 1, MILLION),
            (k, x) -> k.conv(x, weight(k, 2, 1, 5), null, Window.of(1).pads(2, 2), 1)),
        shape(
            "a wide dilation",
            Dims.of(1, 2, 100_000),
            (k, x) -> k.conv(x, weight(k, 2, 2, 3), null, causal, 1)),
        shape(
            "a wide depthwise dilation",
            Dims.of(1, 2, 100_000),
            (k, x) -> k.conv(x, weight(k, 2, 1, 3), null, causal, 2)),
        shape(
            "an upright signal",
            Dims.of(1, 2, MILLION, 1),
            (k, x) -> k.conv(x, weight(k, 2, 2, 3, 1), null, Window.of(2), 1)),
        shape(
            "many tiny images",
            Dims.of(MILLION, 2, 2, 2),
            (k, x) -> k.maxPool(x, Window.of(2), 2, 2)),
        shape(
            "passes over many tiny images",
            Dims.of(MILLION, 1, 2, 2),
            (k, x) -> k.unary(Unary.NEG, k.unary(Unary.ABS, x).as("first"))),
        shape("one column", Dims.of(MILLION, 1), (k, x) -> k.linear(x, weight(k, 1, 1), null)),
        shape("short rows", Dims.of(MILLION, 2), (k, x) -> k.softmax(x, 1)),
        shape("short columns", Dims.of(MILLION, 2, 2), (k, x) -> k.reduce(Reduction.SUM, x, 1)),
        shape(
            "alternating broadcasts",
            Dims.of(20_000, 2, 2, 2, 2, 2, 3),
            (k, x) -> k.binary(MUL, x, weight(k, 2, 1, 2, 1, 2, 1))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("lopsidedPrograms")
  void needsFewCallsAndRoutinesFor(String what, Dims x, BiFunction<Recorder, Value, Kernel> body) {
    Program program =
        Recorder.record(
            Map.of("x", new ValueType(F32, x)), k -> k.output(body.apply(k, k.input(0)).as("y")));
    for (Machine machine : Machine.each()) {
      machine.lower(
          program,
          WEIGHTS,
          (schedule, constants) -> {
            assertThat(GuardedArena.calls(schedule)).isLessThan(x.product() / 32);
            return assertThat(GuardedArena.routines(schedule)).isLessThan(50);
          });
    }
  }

  /** Equal terms all round the same way, so the error of a running sum grows fastest with them. */
  @Test
  void sumsLongRowsAccurately() {
    float[] terms = new float[4_000_003];
    Arrays.fill(terms, 0.1f);
    Tensor x = Tensor.of(terms, 1, terms.length);
    for (Machine machine : Machine.each()) {
      Tensor mean = machine.run(k -> k.reduce(Reduction.MEAN, k.input(0), 1).as("y"), x);
      assertThat(
              new Tolerance.Elementwise(2e-5, 0)
                  .mismatch(Tensor.of(new float[] {0.1f}, 1, 1), mean))
          .isEmpty();
    }
  }

  @Test
  void normalisesRowsOfSeveralChunks() {
    Script.check(
        0,
        Machine.each(),
        s -> {
          Value x = s.input(F32, 2, 33_001);
          Value shares = s.k.softmax(x, 1).then(MUL, s.k.scalar(33_001)).as("shares");
          s.k.output(s.k.reduce(Reduction.MAX, x, 1).as("largest"));
          s.k.output(s.k.reduce(Reduction.MEAN, x, 1).as("mean"));
          s.k.output(shares);
          s.k.output(s.k.layerNorm(x, null, null, 1e-5f).as("normal"));
        });
  }

  @Test
  void poolsWithTheTallestWindowAndTheLongestChain() {
    Script.check(
        0,
        Machine.each(),
        s -> {
          Kernel pool = s.k.maxPool(s.input(F32, 1, 3, 31, 2), Window.of(2).strides(15, 1), 16, 1);
          for (int i = 0; i < 70; i++) {
            pool.then(ADD, s.input(F32, 3, 1, 1));
          }
          s.k.output(pool.as("y"));
        });
  }
}
