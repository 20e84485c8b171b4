package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Pairs of channels give the plain sums up to their rounding, on any processor that runs them. */
class PairedGemmTest {
  private static final int ROWS = 37;
  private static final int DEPTH = 128;
  private static final int COLUMNS = 100;

  private static final Random RANDOM = new Random(1);

  private interface Element {
    double at(int row, int channel);
  }

  /** A linear layer without a bias. */
  private record Layer(Tensor x, Tensor w) {
    Run run(Machine machine) {
      return machine.run(program(), List.of(x), ModelLoader.weights(List.of(w)));
    }

    Tensor exact() {
      return new Oracle(List.of(x), ModelLoader.weights(List.of(w))).outputs(program()).get(0);
    }

    private Program program() {
      return Machine.record(
          List.of(x),
          k -> {
            Value weights = k.weight("w", F32, ModelLoader.offset(List.of(w), 0), w.shape());
            k.output(k.linear(k.input(0), weights, null).as("y"));
          });
    }
  }

  /** The small cache cuts deep panels into slabs, and the rows into several blocks. */
  @ParameterizedTest
  @CsvSource({
    "32, 96, 96, 1",
    "33, 96, 137, 2",
    "49, 112, 97, 1",
    "104, 272, 100, 2",
    "131, 400, 130, 3",
    "61, 304, 410, 2",
    "211, 96, 113, 1",
    "38, 128, 96, 16"
  })
  void appliesPostOpsToSumsOfAnySize(int rows, int depth, int columns, int threads) {
    List<Tensor> inputs = List.of(noise(rows, depth), noise(rows, columns));
    List<Tensor> weights = List.of(learned(columns, depth), noise(1, columns));
    Program program =
        Machine.record(
            inputs,
            k -> {
              Value w = k.weight("w", F32, ModelLoader.offset(weights, 0), columns, depth);
              Value bias = k.weight("b", F32, ModelLoader.offset(weights, 1), columns);
              Value residual = k.unary(Unary.ABS, k.input(1)).as("residual");
              k.output(
                  k.linear(k.input(0), w, bias)
                      .then(Unary.GELU)
                      .then(Binary.ADD, residual)
                      .as("y"));
            });
    byte[] file = ModelLoader.weights(weights);
    Tensor exact = new Oracle(inputs, file).outputs(program).get(0);
    for (Machine machine : Machine.each(threads, 32 << 10, Method.GENERATED)) {
      Run run = withSpareAdders(machine).run(program, inputs, file);
      assertThat(run.step("y", "matmul").implementation()).startsWith("paired");
      assertThat(Tolerance.standard().mismatch(exact, run.result())).isEmpty();
    }
  }

  @ParameterizedTest
  @CsvSource({"1, 100, 1", "2, 260, 2", "3, 257, 3"})
  void convolvesEachPixelOfImages(int stride, int columns, int threads) {
    long[] shape = {2, columns, 10 / stride + 1, 12 / stride + 1};
    List<Tensor> inputs =
        List.of(
            noise(2 * DEPTH, 11 * 13).reshape(2, DEPTH, 11, 13),
            noise(1, Tensor.elementCount(shape)).reshape(shape));
    List<Tensor> weights = List.of(learned(columns, DEPTH));
    Program program =
        Machine.record(
            inputs,
            k -> {
              Value w = k.weight("w", F32, ModelLoader.offset(weights, 0), columns, DEPTH, 1, 1);
              WindowGeometry window = WindowGeometry.of(2).strides(stride, stride);
              k.output(k.conv(k.input(0), w, null, window, 1).then(Binary.ADD, k.input(1)).as("y"));
            });
    byte[] file = ModelLoader.weights(weights);
    Tensor exact = new Oracle(inputs, file).outputs(program).get(0);
    for (Machine machine : Machine.each(threads, 32 << 10, Method.GENERATED)) {
      Run run = withSpareAdders(machine).run(program, inputs, file);
      assertThat(run.step("y", "conv").implementation()).startsWith("paired");
      assertThat(Tolerance.standard().mismatch(exact, run.result())).isEmpty();
    }
  }

  static Stream<Arguments> ordinaryRows() {
    return Stream.of(
        arguments("centred", (Element) (row, channel) -> RANDOM.nextGaussian()),
        arguments("positive", (Element) (row, channel) -> 5 + RANDOM.nextGaussian()),
        arguments("rectified", (Element) (row, channel) -> Math.max(0, RANDOM.nextGaussian())),
        arguments("constant", (Element) (row, channel) -> row + 1),
        arguments(
            "of all sizes",
            (Element) (row, channel) -> Math.scalb(RANDOM.nextGaussian(), row - 18)),
        arguments(
            "with a large channel",
            (Element) (row, channel) -> channel == row ? 100 : RANDOM.nextGaussian()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("ordinaryRows")
  void roundsAboutAsMuchAsAPlainSumOnRows(String name, Element data) {
    Layer layer = new Layer(matrix(ROWS, 1024, data), learned(COLUMNS, 1024));
    Tensor exact = layer.exact();
    for (Machine machine : Machine.each()) {
      Tensor plain = layer.run(machine).result();
      Tensor paired = paired(layer, machine);
      for (int row = 0; row < ROWS; row++) {
        assertThat(row(paired, row)).isNotEqualTo(row(plain, row));
        assertThat(error(paired, exact, row)).isLessThan(4 * error(plain, exact, row));
      }
    }
  }

  static Stream<Arguments> unfitRows() {
    return Stream.of(
        arguments("zeros", (Element) (row, channel) -> 0),
        arguments("a one-hot code", (Element) (row, channel) -> channel == row ? 1 : 0),
        arguments("tiny numbers", (Element) (row, channel) -> 1e-30 * RANDOM.nextGaussian()),
        arguments("huge numbers", (Element) (row, channel) -> 1e30 * RANDOM.nextGaussian()),
        arguments("an outlier", withOne(1e6)),
        arguments("an infinity", withOne(Double.NEGATIVE_INFINITY)),
        arguments("a NaN", withOne(Double.NaN)));
  }

  private static Element withOne(double special) {
    return (row, channel) -> channel == row ? special : RANDOM.nextGaussian();
  }

  /** The unfit rows fill some tiles, and share others. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("unfitRows")
  void givesPlainSumsAndLeavesOtherRowsAloneFor(String name, Element unfit) {
    Tensor ordinary = noise(ROWS, DEPTH);
    Tensor x =
        matrix(
            ROWS,
            DEPTH,
            (row, channel) ->
                isUnfit(row) ? unfit.at(row, channel) : ordinary.getDouble(row * DEPTH + channel));
    Tensor w = learned(COLUMNS, DEPTH);
    for (Machine machine : Machine.each()) {
      Tensor mixed = paired(new Layer(x, w), machine);
      Tensor plain = new Layer(x, w).run(machine).result();
      Tensor undisturbed = paired(new Layer(ordinary, w), machine);
      for (int row = 0; row < ROWS; row++) {
        assertThat(row(mixed, row)).isEqualTo(row(isUnfit(row) ? plain : undisturbed, row));
      }
    }
  }

  private static boolean isUnfit(int row) {
    return row < 14 || row % 9 == 0;
  }

  /** Four large inputs make a row fit for pairs, which would leave their rounding errors behind. */
  @ParameterizedTest
  @ValueSource(doubles = {0, 1e-6})
  void keepsLargeInputsOutOfAColumnThatIgnoresThem(double weight) {
    Layer layer =
        new Layer(
            matrix(ROWS, DEPTH, (row, channel) -> (channel < 4 ? 1e6 : 0) + RANDOM.nextGaussian()),
            matrix(
                COLUMNS,
                DEPTH,
                (column, channel) ->
                    RANDOM.nextGaussian() * (column == 7 && channel < 4 ? weight : 1)));
    Tensor exact = layer.exact();
    for (Machine machine : Machine.each()) {
      Tensor result = layer.run(withSpareAdders(machine)).result();
      for (int row = 0; row < ROWS; row++) {
        assertThat(row(result, row)[7]).isCloseTo(row(exact, row)[7], within(1e-4f));
      }
    }
  }

  @Test
  void givesTheSameBitsOnAnyThreads() {
    Layer layer = new Layer(noise(120, DEPTH), learned(COLUMNS, DEPTH));
    Tensor alone = paired(layer, Machine.each(1, 1 << 20, Method.GENERATED).get(0));
    assertThat(paired(layer, Machine.each(5, 1 << 20, Method.GENERATED).get(0))).isEqualTo(alone);
  }

  static Stream<Arguments> designedWeights() {
    return Stream.of(
        arguments("one number", (Element) (column, channel) -> RANDOM.nextInt(2001) - 1000),
        arguments(
            "one number",
            (Element) (column, channel) -> column == 7 ? 1.0 / DEPTH : RANDOM.nextGaussian()),
        arguments(
            "many zeros",
            (Element) (column, channel) -> channel > 50 + column ? 0 : RANDOM.nextGaussian()),
        arguments(
            "is zero", (Element) (column, channel) -> column == 7 ? 0 : RANDOM.nextGaussian()),
        arguments(
            "not finite",
            (Element) (column, channel) -> column + channel == 0 ? 1 / 0.0 : RANDOM.nextGaussian()),
        arguments(
            "differ too much",
            (Element) (column, channel) -> RANDOM.nextGaussian() * (column == 7 ? 0.01 : 1)),
        arguments(
            "differ too much",
            (Element) (column, channel) -> RANDOM.nextGaussian() * (channel == 7 ? 0.01 : 1)));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("designedWeights")
  void refusesWeightsWithAReason(String reason, Element weights) {
    Layer layer = new Layer(noise(ROWS, DEPTH), matrix(COLUMNS, DEPTH, weights));
    PlanStep step = layer.run(withSpareAdders(Machine.each().get(0))).step("y", "matmul");
    assertThat(step.implementation()).startsWith("panels");
    assertThat(step.reasons()).anyMatch(text -> text.contains(reason));
  }

  private static Tensor paired(Layer layer, Machine machine) {
    Run run = layer.run(withSpareAdders(machine));
    assertThat(run.step("y", "matmul").implementation()).startsWith("paired");
    return run.result();
  }

  private static Machine withSpareAdders(Machine machine) {
    Processor plain = machine.processor();
    return new Machine(
        new Processor(plain.isa(), plain.threads(), plain.cacheBytes(), true), Method.GENERATED);
  }

  /** Returns the norm of the difference between two rows. */
  private static double error(Tensor actual, Tensor exact, int row) {
    double squares = 0;
    for (int i = row * COLUMNS; i < (row + 1) * COLUMNS; i++) {
      squares += Math.pow(actual.getDouble(i) - exact.getDouble(i), 2);
    }
    return Math.sqrt(squares);
  }

  private static float[] row(Tensor result, int row) {
    return Arrays.copyOfRange(result.toFloatArray(), row * COLUMNS, (row + 1) * COLUMNS);
  }

  private static Tensor noise(int rows, int channels) {
    return matrix(rows, channels, (row, channel) -> RANDOM.nextGaussian());
  }

  private static Tensor learned(int columns, int channels) {
    return matrix(columns, channels, (column, channel) -> RANDOM.nextGaussian() / 12);
  }

  private static Tensor matrix(int rows, int channels, Element element) {
    Tensor matrix = Tensor.zeros(F32, rows, channels);
    for (int i = 0; i < matrix.elementCount(); i++) {
      matrix.setDouble(i, element.at(i / channels, i % channels));
    }
    return matrix;
  }
}
