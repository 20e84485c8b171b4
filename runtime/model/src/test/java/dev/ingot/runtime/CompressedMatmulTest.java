package dev.ingot.runtime;

import static dev.ingot.ir.op.Encoding.BF16;
import static dev.ingot.ir.op.Encoding.F16;
import static dev.ingot.ir.op.Encoding.F32;
import static dev.ingot.ir.op.Encoding.NONE;
import static dev.ingot.ir.op.Encoding.U4;
import static dev.ingot.ir.op.Encoding.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Encoding;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels for compressed weights, with each instruction set and dot product that runs here. */
class CompressedMatmulTest {
  private static final CompressedFormat FOUR_BITS = new CompressedFormat(U4, 192, 32, F32, NONE);
  private static final Tolerance TOLERANCE = new Tolerance.Elementwise(1e-5, 2e-5);

  private final Random random = new Random(1);
  private final RandomTensors tensors = new RandomTensors(1);

  static Stream<CompressedFormat> formats() {
    return Stream.of(
        FOUR_BITS,
        new CompressedFormat(U4, 112, 16, F16, U8),
        new CompressedFormat(U4, 384, 128, BF16, NONE),
        new CompressedFormat(U4, 96, 32, F32, F32),
        new CompressedFormat(U4, 40, 8, F32, F16),
        new CompressedFormat(U8, 192, 64, F32, NONE),
        new CompressedFormat(U8, 160, 32, F16, U8),
        new CompressedFormat(U8, 72, 72, F32, U8),
        CompressedFormat.ofHalves(F16, 88),
        CompressedFormat.ofHalves(BF16, 88));
  }

  @ParameterizedTest
  @MethodSource("formats")
  void multipliesFewRowsAndManyWithAnyRemainder(CompressedFormat format) {
    random.setSeed(format.words() * 0x9e3779b97f4a7c15L);
    boolean mayRound = format.levels().isInteger() && format.block() % 16 == 0;
    for (int rows : new int[] {1, 3, 4, 13}) {
      // One row reads two or three streams of panels, with some left over.
      int[] widths = rows == 1 ? new int[] {3, 197, 630} : new int[] {3, 16, 70, 301};
      int columns = widths[random.nextInt(widths.length)];
      List<Tensor> inputs =
          List.of(
              tensors.uniform(-1, 1, rows, format.channels()),
              tensors.uniform(-1, 1, rows, columns));
      List<Tensor> weights = List.of(words(format, columns), tensors.uniform(-1, 1, columns));
      List<Run> runs =
          check(
              inputs,
              weights,
              k -> {
                for (boolean rounds : mayRound ? List.of(false, true) : List.of(false)) {
                  k.output(
                      linear(k, format, rounds, k.input(0), weights)
                          .then(Unary.SILU)
                          .then(Binary.ADD, k.input(1))
                          .as("y" + rounds));
                }
              });
      for (Run run : runs) {
        assertThat(run.step("yfalse", "matmul").implementation())
            .startsWith(rows > 4 ? "decompressed_panels:ingot_" : "compressed:ingot_");
      }
    }
  }

  @Test
  void takesStridedRowsAndAnOperandThatVariesAlongSomeLeadingAxes() {
    List<Tensor> weights = List.of(words(FOUR_BITS, 40));
    for (int rows : new int[] {2, 9}) {
      check(
          List.of(tensors.uniform(-1, 1, 3, rows, 200), tensors.uniform(-1, 1, rows, 40)),
          weights,
          k -> {
            Value x = k.input(0).sliced(2, 5, 192, 1).sliced(1, rows - 1, rows, -1);
            for (boolean rounds : List.of(false, true)) {
              k.output(
                  linear(k, FOUR_BITS, rounds, x, weights)
                      .then(Binary.MUL, k.input(1))
                      .as("y" + rounds));
            }
          });
    }
  }

  /** Pairs of products are summed in 16 bits, which the largest factors just fit. */
  @ParameterizedTest
  @ValueSource(floats = {-1, 1})
  void sumsOfTheLargestLevelsDoNotOverflow(float activation) {
    for (Encoding levels : List.of(U4, U8)) {
      CompressedFormat format = new CompressedFormat(levels, 128, 128, F32, U8);
      float top = 2 * levels.middle() - 1;
      int[] row = format.compress(filled(128, top), filled(1, 1), filled(1, 0));
      List<Tensor> weights = List.of(Tensor.of(row, 1, row.length));
      for (Run run :
          check(
              List.of(Tensor.of(filled(128, activation), 1, 128)),
              weights,
              k -> k.output(linear(k, format, true, k.input(0), weights).as("y")))) {
        assertThat(Math.rint(run.result().getDouble(0))).isEqualTo(128 * top * activation);
      }
    }
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.NEGATIVE_INFINITY})
  void roundingSpoilsOnlyTheRowThatIsNotFinite(float poison) {
    float[] x = new float[2 * 192];
    x[192 + 77] = poison;
    List<Tensor> weights = List.of(words(FOUR_BITS, 5));
    for (Run run :
        check(
            List.of(Tensor.of(x, 2, 192)),
            weights,
            k -> k.output(linear(k, FOUR_BITS, true, k.input(0), weights).as("y")))) {
      float[] y = run.result().toFloatArray();
      assertThat(Arrays.copyOf(y, 5)).containsOnly(0);
      assertThat(Arrays.copyOfRange(y, 5, 10)).containsOnly(Float.NaN);
    }
  }

  @Test
  void tiedEmbeddingIsGatheredFromThePanels() {
    List<Tensor> weights = List.of(words(FOUR_BITS, 77), tensors.uniform(-1, 1, 77, 300));
    List<Run> runs =
        check(
            List.of(Tensor.of(new long[] {0, 76, 64, -60, 15}, 5)),
            weights,
            k -> {
              Value words = weight(k, weights, 0);
              Value rows = k.gather(words, k.input(0), 0).as("rows");
              Value x = k.call(FOUR_BITS.call(Compression.DECOMPRESS), rows).as("x");
              k.output(k.call(FOUR_BITS.call(Compression.COMPRESSED_LINEAR), x, words).as("y"));
              Value floats = weight(k, weights, 1);
              Value embedded = k.gather(floats, k.input(0), 0).as("embedded");
              k.output(k.linear(embedded, floats, null).as("logits"));
            });
    for (Run run : runs) {
      for (String node : List.of("rows", "embedded")) {
        assertThat(run.step(node, "gather").reasons()).anyMatch(why -> why.contains("packed it"));
      }
    }
  }

  /** Weights of over 16 MiB are packed a few panels at a time. */
  @Test
  void packsALargeMatrixInParts() {
    CompressedFormat format = CompressedFormat.ofHalves(BF16, 8);
    int rows = (1 << 20) + 21;
    int[] words = new int[rows * format.words()];
    for (int row = 0; row < rows; row++) {
      BF16.write(words, row * format.words(), 5, row % 251);
    }
    List<Tensor> weights = List.of(Tensor.of(words, rows, format.words()));
    Run run =
        Run.of(
            List.of(Tensor.of(filled(8, 1), 1, 8)),
            ModelLoader.weights(weights),
            2,
            k -> k.output(linear(k, format, false, k.input(0), weights).as("y")));
    float[] y = run.result().toFloatArray();
    assertThat(IntStream.range(0, rows).filter(row -> y[row] != row % 251)).isEmpty();
  }

  @Test
  void offloadedWeightsPassThroughSmallBuffersInParts(@TempDir Path folder) {
    List<Tensor> weights = List.of(words(FOUR_BITS, 150), tensors.uniform(-1, 1, 150));
    List<Tensor> inputs = List.of(tensors.uniform(-1, 1, 2, 192));
    byte[] file = ModelLoader.weights(weights);
    ParameterOffload offload = ParameterOffload.toDisk(folder).withMaxInCpu(0).withBufferSize(1024);
    Run run =
        Run.of(
            inputs,
            file,
            LoadOptions.defaults().withOffload(Offload.of(offload)),
            k -> k.output(linear(k, FOUR_BITS, true, k.input(0), weights).as("y")));
    Tensor expected = new Oracle(inputs, file).outputs(run.program()).get(0);
    assertThat(TOLERANCE.mismatch(expected, run.result())).isEmpty();
    assertThat(run.kinds()).filteredOn("sync"::equals).hasSizeGreaterThan(3);
  }

  /** Its machines have a cache so small that panels are decompressed in several slabs. */
  private static List<Run> check(
      List<Tensor> inputs, List<Tensor> weights, Consumer<ProgramBuilder> body) {
    Program program = Machine.record(inputs, body);
    byte[] file = ModelLoader.weights(weights);
    List<Tensor> expected = new Oracle(inputs, file).outputs(program);
    List<Run> runs = new ArrayList<>();
    for (Machine machine :
        Machine.each(2, 16 << 10, Method.GENERATED).stream()
            .flatMap(plain -> Stream.concat(Stream.of(plain), plain.withEachDotProduct()))
            .toList()) {
      Run run = machine.run(program, inputs, file);
      for (int i = 0; i < expected.size(); i++) {
        assertThat(TOLERANCE.mismatch(expected.get(i), run.results().get(i)))
            .as("output %d on %s, run as %s", i, machine, run.steps())
            .isEmpty();
      }
      runs.add(run);
    }
    return runs;
  }

  /** Takes the words, and maybe a bias. */
  private static KernelBuilder linear(
      ProgramBuilder k, CompressedFormat format, boolean rounds, Value x, List<Tensor> weights) {
    return k.call(
        format.call(Compression.COMPRESSED_LINEAR).with(Compression.ROUND, rounds),
        x,
        weight(k, weights, 0),
        weights.size() > 1 ? weight(k, weights, 1) : null);
  }

  private static Value weight(ProgramBuilder k, List<Tensor> weights, int index) {
    Tensor weight = weights.get(index);
    return k.weight(
        "w" + index, weight.elementType(), ModelLoader.offset(weights, index), weight.shape());
  }

  private Tensor words(CompressedFormat format, int rows) {
    int range = 2 * format.levels().middle();
    int[] words = new int[rows * format.words()];
    for (int i = 0; i < rows; i++) {
      int[] row =
          format.compress(
              numbers(format.levels(), format.channels(), range == 0 ? 1 : range),
              numbers(format.scales(), format.blocks(), 0.5f / Math.max(range, 1)),
              numbers(format.zeros(), format.blocks(), range));
      System.arraycopy(row, 0, words, i * row.length, row.length);
    }
    return Tensor.of(words, rows, format.words());
  }

  /** Floats have either sign, and some are so small that an {@code f16} is subnormal. */
  private float[] numbers(Encoding encoding, int count, float bound) {
    float[] numbers = new float[count];
    for (int i = 0; i < count; i++) {
      float any = (2 * random.nextFloat() - 1) * (random.nextInt(8) == 0 ? 6e-5f : bound);
      numbers[i] =
          switch (encoding) {
            case U4, U8 -> random.nextInt((int) bound);
            case F16 -> Numbers.roundToHalf(ElementType.F16, any);
            case BF16 -> Numbers.roundToHalf(ElementType.BF16, any);
            case F32, NONE -> any;
          };
    }
    return numbers;
  }

  private static float[] filled(int count, float value) {
    float[] values = new float[count];
    Arrays.fill(values, value);
    return values;
  }
}
