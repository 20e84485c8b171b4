package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.plan.GuardedArena;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.file.WeightFormat;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** JIT kernels at shapes that are far from those of the usual models. */
class OddShapesTest {
  private static final long MILLION = 1_000_000;
  private static final OpCall CUBIC =
      ProgramBuilder.resizing(Resize.Interpolation.CUBIC, Resize.Coordinates.HALF_PIXEL);
  private static final byte[] WEIGHTS = ModelLoader.weights(List.of(Tensor.zeros(F32, 1024)));

  private static Program program(Dims x, BiFunction<ProgramBuilder, Value, KernelBuilder> body) {
    return ProgramBuilder.record(
        Map.of("x", new ValueType(F32, x)), k -> k.output(body.apply(k, k.input(0)).as("y")));
  }

  private static Value weight(ProgramBuilder k, long... shape) {
    return k.weight("w", F32, WeightFormat.HEADER_BYTES, shape);
  }

  private static Arguments shape(
      String name, Dims x, BiFunction<ProgramBuilder, Value, KernelBuilder> body) {
    return Arguments.of(name, x, body);
  }

  static Stream<Arguments> lopsidedPrograms() {
    WindowGeometry causal = WindowGeometry.of(1).dilations(20_000).pads(40_000, 0);
    return Stream.of(
        shape(
            "a long signal",
            Dims.of(1, 1, MILLION),
            (k, x) -> k.conv(x, weight(k, 2, 1, 5), null, WindowGeometry.of(1).pads(2, 2), 1)),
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
            (k, x) -> k.conv(x, weight(k, 2, 2, 3, 1), null, WindowGeometry.of(2), 1)),
        shape(
            "many tiny images",
            Dims.of(MILLION, 2, 2, 2),
            (k, x) -> k.maxPool(x, WindowGeometry.of(2), 2, 2)),
        shape(
            "passes over many tiny images",
            Dims.of(MILLION, 1, 2, 2),
            (k, x) -> k.unary(Unary.NEG, k.unary(Unary.ABS, x).as("first"))),
        shape(
            "two stretched signals",
            Dims.of(1, 20_000, 2),
            (k, x) -> k.resize(x, CUBIC, 1, 40_000, 2)),
        shape(
            "many stretched signals",
            Dims.of(400, 4_000, 2),
            (k, x) -> k.resize(x, CUBIC, 400, 5_000, 2)),
        shape("one column", Dims.of(MILLION, 1), (k, x) -> k.linear(x, weight(k, 1, 1), null)),
        shape("short rows", Dims.of(MILLION, 2), (k, x) -> k.softmax(x, 1)),
        shape("short columns", Dims.of(MILLION, 2, 2), (k, x) -> k.reduce(Reduce.REDUCE_SUM, x, 1)),
        shape(
            "alternating broadcasts",
            Dims.of(20_000, 2, 2, 2, 2, 2, 3),
            (k, x) -> k.binary(MUL, x, weight(k, 2, 1, 2, 1, 2, 1))));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("lopsidedPrograms")
  void needsFewCallsAndKernelsFor(
      String what, Dims x, BiFunction<ProgramBuilder, Value, KernelBuilder> body) {
    for (Machine machine : Machine.each()) {
      machine.lower(
          program(x, body),
          WEIGHTS,
          (schedule, constants) -> {
            assertThat(GuardedArena.calls(schedule)).isLessThan(x.product() / 32);
            return assertThat(GuardedArena.jitKernels(schedule)).hasSizeLessThan(50);
          });
    }
  }

  static Stream<Arguments> readersOfViews() {
    Dims large = Dims.of(16, 255, 256, 256);
    WindowGeometry same = WindowGeometry.of(2).pads(1, 1, 1, 1);
    return Stream.of(
        shape("a pass", large, (k, x) -> k.unary(Unary.NEG, x)),
        shape("an operand", large, (k, x) -> k.softmax(x, 3).then(MUL, x)),
        shape("a sum", large, (k, x) -> k.reduce(Reduce.REDUCE_SUM, x, 2)),
        shape("a product", large, (k, x) -> k.linear(x, weight(k, 3, x.size(3)), null)),
        shape(
            "a convolution",
            large,
            (k, x) -> k.conv(x, weight(k, 3, x.size(1), 3, 3), null, same, 1)),
        shape("a pooling", large, (k, x) -> k.maxPool(x, same, 3, 3)),
        shape("a resize", large, (k, x) -> k.resize(x, CUBIC, x.shape().with(2, 7).toArray())),
        shape("attention", large, (k, x) -> k.attention(x, x, x, null, 1)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("readersOfViews")
  void reachesElementsThatLieFarApartIn(
      String what, Dims x, BiFunction<ProgramBuilder, Value, KernelBuilder> body) {
    for (long seed : Script.seeds(2)) {
      assertGenerates(program(x, (k, whole) -> body.apply(k, scattered(whole, seed))));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"REDUCE_SUM", "REDUCE_MAX"})
  void reducesBroadcastThatIsTooLargeToReachOnceWrittenOut(Reduce reduction) {
    assertGenerates(
        program(Dims.of(2, 1), (k, x) -> k.reduce(reduction, x.expanded(2, 600 * MILLION), 1)));
  }

  private static void assertGenerates(Program program) {
    for (Machine machine : Machine.each()) {
      List<JitKernel> jitKernels =
          machine.lower(
              program, WEIGHTS, (schedule, constants) -> GuardedArena.jitKernels(schedule));
      assertThatNoException()
          .isThrownBy(
              () -> jitKernels.forEach(jitKernel -> jitKernel.assemble(machine.processor().isa())));
    }
  }

  /** Returns a few elements from all over {@code whole}, in any order and direction. */
  private static Value scattered(Value whole, long seed) {
    Random random = new Random(seed * 0x9e3779b97f4a7c15L);
    Value view = whole;
    for (int axis = 0; axis < whole.rank(); axis++) {
      int count = new int[] {1, 2, 2, 2, 3, 5, 9}[random.nextInt(7)];
      long last = whole.size(axis) - 1;
      long step = random.nextInt(axis == 3 ? 2 : 6) == 0 ? 1 : last / Math.max(1, count - 1);
      view =
          random.nextBoolean()
              ? view.sliced(axis, 0, count, step)
              : view.sliced(axis, last, count, -step);
    }
    List<Integer> order = new ArrayList<>(List.of(0, 1, 2, 3));
    Collections.shuffle(order, random);
    return view.transposed(order.stream().mapToInt(axis -> axis).toArray());
  }

  @ParameterizedTest(name = "{0} queries, {1} keys")
  @CsvSource({"4, 4000000", "30000, 30000", "200000, 200000"})
  void attendsInTheLesserOfScratchAndAllScores(long queries, long keys) {
    Program program =
        program(
            Dims.of(1, keys, 2), (k, x) -> k.attention(x.sliced(1, 0, queries, 1), x, x, null, 1));
    long allScores = queries * keys * Float.BYTES;
    long scratch = keys * 1024;
    for (Machine machine : Machine.each()) {
      assertThat(machine.lower(program, WEIGHTS, GuardedArena::bytes))
          .isLessThan(Math.min(3 * allScores, scratch));
    }
  }

  /** Equal terms all round the same way, so the error of a running sum grows fastest with them. */
  @Test
  void sumsLongRowsAccurately() {
    float[] terms = new float[4_000_003];
    Arrays.fill(terms, 0.1f);
    Tensor x = Tensor.of(terms, 1, terms.length);
    for (Machine machine : Machine.each()) {
      Tensor mean = machine.run(k -> k.reduce(Reduce.REDUCE_MEAN, k.input(0), 1).as("y"), x);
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
          s.k.output(s.k.reduce(Reduce.REDUCE_MAX, x, 1).as("largest"));
          s.k.output(s.k.reduce(Reduce.REDUCE_MEAN, x, 1).as("mean"));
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
          KernelBuilder pool =
              s.k.maxPool(s.input(F32, 1, 3, 31, 2), WindowGeometry.of(2).strides(15, 1), 16, 1);
          for (int i = 0; i < 70; i++) {
            pool.then(ADD, s.input(F32, 3, 1, 1));
          }
          s.k.output(pool.as("y"));
        });
  }
}
