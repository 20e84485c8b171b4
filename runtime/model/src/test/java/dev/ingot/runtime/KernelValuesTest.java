package dev.ingot.runtime;

import static dev.ingot.ir.op.Resize.Coordinates.ALIGN_CORNERS;
import static dev.ingot.ir.op.Resize.Coordinates.ASYMMETRIC;
import static dev.ingot.ir.op.Resize.Coordinates.HALF_PIXEL;
import static dev.ingot.ir.op.Resize.Interpolation.CUBIC;
import static dev.ingot.ir.op.Resize.Interpolation.LINEAR;
import static dev.ingot.ir.op.Resize.Interpolation.NEAREST;
import static java.lang.Float.NEGATIVE_INFINITY;
import static java.lang.Float.NaN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The edges of each kernel's definition, against values worked out by hand. */
class KernelValuesTest {
  private static Tensor floats(float... values) {
    return Tensor.of(values, values.length);
  }

  private static Tensor longs(long... values) {
    return Tensor.of(values, values.length);
  }

  private static Tensor parsed(ElementType type, String text) {
    double[] values = Arrays.stream(text.split(" +")).mapToDouble(Double::parseDouble).toArray();
    Tensor tensor = Tensor.zeros(type, values.length);
    IntStream.range(0, values.length).forEach(i -> tensor.setDouble(i, values[i]));
    return tensor;
  }

  private static void assertClose(Tensor actual, Tensor expected) {
    assertThat(Tolerance.standard().mismatch(expected.reshape(actual.shape()), actual)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "RELU, '', -2 0.5 -Infinity Infinity, 0 0.5 0 Infinity",
    "SIGMOID, '', -100 0 1 100, 0 0.5 0.731059 1",
    "TANH, '', -50 0.5, -1 0.462117",
    "HARDSWISH, '', -4 -1 4, 0 -0.333333 4",
    "HARDSIGMOID, 0.2 0.5, -4 1 4, 0 0.7 1",
    "SILU, '', -1 2, -0.268941 1.761594",
    "LEAKY_RELU, 0.1, -2 3, -0.2 3",
    "CLIP, -Infinity 2, -1e30 1 3, -1e30 1 2",
    "CLIP, 5 2, 0 3 9, 2 2 2",
    "GELU, '', -1 2, -0.158655 1.954500",
    "GELU_TANH, '', -1 2, -0.158808 1.954598",
    "ELU, 2, -1 3, -1.264241 3",
    "SOFTPLUS, '', -100 0 100, 0 0.693147 100",
    "MISH, '', -1 1, -0.303401 0.865098",
    "SIGN, '', -3 0 2 NaN, -1 0 1 NaN",
    "EXP, '', -Infinity 1 100, 0 2.718282 Infinity",
    "LOG, '', -1 0 10, NaN -Infinity 2.302585",
    "SQRT, '', -1 9, NaN 3",
    "RECIPROCAL, '', 0 -4, Infinity -0.25",
    "ERF, '', -5 -0.5 0 2, -1 -0.520500 0 0.995322",
    "FLOOR, '', -1.5 2.5, -2 2",
    "CEIL, '', -1.5 2.5, -1 3",
    "ROUND, '', -1.5 0.5 2.5 2.6, -2 0 2 3",
    "COS, '', 0 1, 1 0.540302"
  })
  void appliesUnaryFunction(Unary f, String parameters, String x, String expected) {
    float[] given =
        parameters.isEmpty() ? new float[0] : parsed(ElementType.F32, parameters).toFloatArray();
    assertClose(
        Run.of(k -> k.unary(f, k.input(0), given).as("y"), parsed(ElementType.F32, x)).result(),
        parsed(ElementType.F32, expected));
  }

  @ParameterizedTest
  @CsvSource({
    "F32, MAX, NaN 1 2, 0 NaN 3, NaN NaN 3",
    "F32, MIN, NaN 1 2, 0 NaN 3, NaN NaN 2",
    "F32, MOD, -7 7 6, 3 -3 -3, 2 -2 0",
    "F32, REM, -7 7, 3 -3, -1 1",
    "F32, POW, -2 4 1, 3 0.5 NaN, -8 2 1",
    "F32, LESS_OR_EQUAL, NaN 1 2, 0 1 1, 0 1 0",
    "I64, DIV, -7 7, 2 2, -3 3",
    "I64, MOD, -7 7, 3 -3, 2 -2",
    "I32, REM, -7 7, 3 -3, -1 1",
    "I32, POW, 3 2 -1 2, 4 -1 -3 32, 81 0 -1 0",
    "I8, ADD, 127 -128, 1 -1, -128 127",
    "U8, GREATER, 200 1, 100 2, 1 0",
    "BOOL, XOR, 1 1 0, 1 0 0, 0 1 0"
  })
  void appliesBinaryFunction(ElementType type, Binary f, String a, String b, String expected) {
    Run run =
        Run.of(k -> k.binary(f, k.input(0), k.input(1)).as("y"), parsed(type, a), parsed(type, b));
    assertClose(run.result(), parsed(f.resultType(type), expected));
  }

  @Test
  void softplusIsNeverNegative() {
    Tensor y =
        Run.of(k -> k.unary(Unary.SOFTPLUS, k.input(0)).as("y"), floats(-15, -20, -25, -40))
            .result();
    assertThat(IntStream.range(0, 4).mapToDouble(y::getDouble))
        .allMatch(value -> value >= 0 && value < 1e-5);
  }

  @Test
  void dividesExactlyBeforeFlooring() {
    Run run =
        Run.of(
            k -> k.binary(Binary.DIV, k.input(0), k.scalar(41)).then(Unary.FLOOR).as("y"),
            floats(41, 82));
    assertThat(run.result()).isEqualTo(floats(1, 2));
  }

  @Test
  void castsByTruncatingAndWrapping() {
    assertThat(
            Run.of(
                    k ->
                        k.cast(k.input(0), ElementType.I32)
                            .thenCast(ElementType.U8)
                            .thenCast(ElementType.F32)
                            .as("y"),
                    floats(-1.9f, 2.9f, 300))
                .result())
        .isEqualTo(floats(255, 2, 44));
  }

  @Test
  void quantizesHalvesToEvenAndSaturates() {
    Run run =
        Run.of(
            k -> k.quantize(k.input(0), k.scalar(2), k.integers(ElementType.U8, 3)).as("y"),
            floats(1, 3, -100, 1e20f));
    assertThat(run.result()).isEqualTo(parsed(ElementType.U8, "3 5 0 255"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 64, 4001})
  void multipliesExtremeIntegersWithoutSaturating(int depth) {
    Tensor a = parsed(ElementType.U8, "255 ".repeat(depth)).reshape(1, depth);
    Tensor b = parsed(ElementType.I8, "127 -128 ".repeat(depth)).reshape(depth, 2);
    Tensor expected = Tensor.of(new int[] {255 * 127 * depth, 255 * -128 * depth}, 1, 2);
    Run product =
        Run.of(
            k ->
                k.matmulInteger(
                        k.input(0),
                        k.input(1),
                        k.integers(ElementType.U8, 0),
                        k.integers(ElementType.I8, 0))
                    .as("y"),
            a,
            b);
    assertThat(product.result()).isEqualTo(expected);
    Run conv =
        Run.of(
            k ->
                k.convInteger(
                        k.input(0).reshaped(1, depth, 1),
                        k.input(1).transposed(1, 0).reshaped(2, depth, 1),
                        k.integers(ElementType.U8, 0),
                        k.integers(ElementType.I8, 0),
                        WindowGeometry.of(1),
                        1)
                    .as("y"),
            a,
            b);
    assertThat(conv.result()).isEqualTo(expected.reshape(1, 2, 1));
  }

  @Test
  void maxPoolKeepsMinusInfinityAndTheLowestFloat() {
    Tensor x =
        floats(NEGATIVE_INFINITY, NEGATIVE_INFINITY, -Float.MAX_VALUE, NEGATIVE_INFINITY, 1, 2)
            .reshape(1, 1, 6);
    assertThat(
            Run.of(k -> k.maxPool(k.input(0), WindowGeometry.of(1).strides(2), 2).as("y"), x)
                .result())
        .isEqualTo(floats(NEGATIVE_INFINITY, -Float.MAX_VALUE, 2).reshape(1, 1, 3));
  }

  @ParameterizedTest
  @CsvSource({
    "REDUCE_SUM, F32, 0",
    "REDUCE_PROD, I64, 1",
    "REDUCE_MEAN, F32, NaN",
    "REDUCE_MAX, F32, -Infinity",
    "REDUCE_MAX, I8, -128",
    "REDUCE_MIN, U8, 255",
    "REDUCE_MAX, BOOL, 0",
    "REDUCE_MIN, BOOL, 1"
  })
  void reducesNothingToTheIdentity(Reduce reduction, ElementType type, String expected) {
    assertThat(
            Run.of(k -> k.reduce(reduction, k.input(0), 0).as("y"), Tensor.zeros(type, 0)).result())
        .isEqualTo(parsed(type, expected));
  }

  @Test
  void layerNormIsAccurateAtLargeMean() {
    Run run =
        Run.of(
            k -> k.layerNorm(k.input(0), null, null, 1e-9f).as("y"),
            parsed(ElementType.F32, "999.875 1000.125 ".repeat(20)));
    assertClose(run.result(), parsed(ElementType.F32, "-1 1 ".repeat(20)));
  }

  @Test
  void sortsNanAsLargestAndKeepsTies() {
    Tensor x = floats(0f, NaN, -0f, 5, NEGATIVE_INFINITY, 5);
    assertThat(Run.of(k -> k.argSort(k.input(0), 0, 6, true).as("y"), x).result())
        .isEqualTo(longs(1, 3, 5, 0, 2, 4));
    assertThat(Run.of(k -> k.argSort(k.input(0), 0, 3, false).as("y"), x).result())
        .isEqualTo(longs(4, 0, 2));
  }

  @Test
  void gathersAndScattersSlices() {
    Function<ProgramBuilder, Value> table = k -> k.iota(8).as("table").reshaped(2, 2, 2);
    assertThat(
            Run.of(
                    k -> k.gatherNd(table.apply(k), k.input(0), 1).as("y"),
                    longs(-1, 0).reshape(2, 1))
                .result())
        .isEqualTo(longs(2, 3, 4, 5).reshape(2, 2));
    Tensor twice = longs(1, 0, -1, 0).reshape(2, 2);
    Tensor updates = longs(10, 20, 100, 200).reshape(2, 2);
    assertThat(
            Run.of(
                    k ->
                        k.scatterNd(table.apply(k), k.input(0), k.input(1), Indexing.Update.ADD)
                            .as("y"),
                    twice,
                    updates)
                .result()
                .toLongArray())
        .containsExactly(0, 1, 2, 3, 114, 225, 6, 7);
    assertThat(
            Run.of(
                    k ->
                        k.scatterNd(table.apply(k), k.input(0), k.input(1), Indexing.Update.REPLACE)
                            .as("y"),
                    twice,
                    updates)
                .result()
                .toLongArray())
        .containsExactly(0, 1, 2, 3, 100, 200, 6, 7);
  }

  static Stream<Arguments> faults() {
    Map<String, Function<ProgramBuilder, KernelBuilder>> faults = new LinkedHashMap<>();
    String range = "the index 3 is out of range for axis 0 of i64[3]";
    faults.put("gather: " + range, k -> k.gather(k.input(0), k.input(0), 0));
    faults.put("elements: " + range, k -> k.gatherElements(k.input(0), k.input(0), 0));
    faults.put("slices: " + range, k -> k.gatherNd(k.input(0), k.input(0).reshaped(3, 1), 0));
    faults.put(
        "scatter: " + range,
        k ->
            k.scatterNd(
                k.input(0), k.input(0).reshaped(3, 1), k.input(0), Indexing.Update.REPLACE));
    faults.put(
        "divide: an integer is divided by zero", k -> k.binary(Binary.DIV, k.input(0), k.input(0)));
    return faults.entrySet().stream().map(entry -> Arguments.of(entry.getKey(), entry.getValue()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("faults")
  void namesTheNodeAtFault(String message, Function<ProgramBuilder, KernelBuilder> kernel) {
    assertThatThrownBy(
            () ->
                Run.of(
                    k -> kernel.apply(k).as(message.substring(0, message.indexOf(':'))),
                    longs(1, 0, 3)))
        .isInstanceOf(IngotException.class)
        .hasMessage("node " + message);
  }

  static Stream<Arguments> resizes() {
    OpCall crop = ProgramBuilder.resizing(LINEAR, Resize.Coordinates.TF_CROP_AND_RESIZE);
    return Stream.of(
        Arguments.of(
            ProgramBuilder.resizing(NEAREST, ASYMMETRIC)
                .with(Resize.ROUNDING, Resize.Rounding.FLOOR),
            "1 1 2 2 4 4 8 8",
            true),
        Arguments.of(
            ProgramBuilder.resizing(NEAREST, ASYMMETRIC)
                .with(Resize.ROUNDING, Resize.Rounding.FLOOR),
            "1 1 2 4 4 8",
            false),
        Arguments.of(ProgramBuilder.resizing(NEAREST, HALF_PIXEL), "1 4", false),
        Arguments.of(
            ProgramBuilder.resizing(NEAREST, HALF_PIXEL)
                .with(Resize.ROUNDING, Resize.Rounding.ROUND_PREFER_CEIL),
            "2 8",
            true),
        Arguments.of(
            ProgramBuilder.resizing(NEAREST, Resize.Coordinates.TF_HALF_PIXEL_FOR_NN)
                .with(Resize.ROUNDING, Resize.Rounding.CEIL),
            "2 4 8",
            false),
        Arguments.of(
            ProgramBuilder.resizing(NEAREST, Resize.Coordinates.TF_HALF_PIXEL_FOR_NN)
                .with(Resize.ROUNDING, Resize.Rounding.CEIL),
            "1 2 4 8",
            true),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, HALF_PIXEL), "1 1.25 1.75 2.5 3.5 5 7 8", true),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, HALF_PIXEL).with(Resize.SCALES, List.of(1f, 1f, 0.6f)),
            "1.333333 4",
            false),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, Resize.Coordinates.HALF_PIXEL_SYMMETRIC)
                .with(Resize.SCALES, List.of(1f, 1f, 0.6f)),
            "1.666667 5.333333",
            false),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, Resize.Coordinates.PYTORCH_HALF_PIXEL), "1", false),
        Arguments.of(ProgramBuilder.resizing(LINEAR, ALIGN_CORNERS), "1 3 8", false),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, ALIGN_CORNERS)
                .with(Resize.SCALES, List.of(1f, 1f, 0.9f)),
            "1 3 8",
            false),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, HALF_PIXEL).with(Resize.SCALES, List.of(1f, 1f, 1.2f)),
            "1 2 4 8",
            true),
        Arguments.of(
            ProgramBuilder.resizing(LINEAR, HALF_PIXEL).with(Resize.ANTIALIAS, true),
            "1.75 5.75",
            false),
        Arguments.of(ProgramBuilder.resizing(CUBIC, HALF_PIXEL), "1.3125 6.1875", false),
        Arguments.of(
            ProgramBuilder.resizing(CUBIC, HALF_PIXEL)
                .with(Resize.CUBIC_COEFFICIENT, -0.5f)
                .with(Resize.EXCLUDE_OUTSIDE, true),
            "1.352941 6.235294",
            false),
        Arguments.of(
            crop.with(Resize.REGION, List.of(0f, 0f, 0.5f, 1f, 1f, 1.5f))
                .with(Resize.EXTRAPOLATION, -7f),
            "3 8 -7",
            false));
  }

  @ParameterizedTest
  @MethodSource("resizes")
  void resizesOnOneDnnOnlyWhereItAgrees(OpCall resampling, String expected, boolean onOneDnn) {
    Tensor row = parsed(ElementType.F32, expected);
    Run run =
        Run.of(
            k -> k.resize(k.input(0), resampling, 1, 1, row.size(0)).as("y"),
            floats(1, 2, 4, 8).reshape(1, 1, 4));
    assertClose(run.result(), row);
    assertThat(run.steps().stream().noneMatch(step -> step.implementation().equals("java")))
        .isEqualTo(onOneDnn);
  }

  @Test
  void resizesChannelsLastImageInPlaceOfItsAxes() {
    OpCall doubling =
        ProgramBuilder.resizing(NEAREST, ASYMMETRIC).with(Resize.ROUNDING, Resize.Rounding.FLOOR);
    Run run =
        Run.of(
            k -> k.resize(k.input(0), doubling, 1, 2, 4, 2).then(Binary.MUL, k.input(1)).as("y"),
            floats(1, 2, 3, 4).reshape(1, 1, 2, 2),
            floats(1, -1));
    assertClose(run.result(), parsed(ElementType.F32, "1 -2 1 -2 3 -4 3 -4 ".repeat(2)));
    assertThat(run.kinds()).containsExactly("resize");
  }
}
