package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Winograd's method gives the direct method's results, up to the rounding of each window. */
class WinogradTest {
  private static final List<Method> FORMS = List.of(Method.WINOGRAD2, Method.WINOGRAD4);
  private static final float[] SOBEL = {1, 0, -1, 2, 0, -2, 1, 0, -1};
  private static final float[] BINOMIAL = {1, 2, 1, 2, 4, 2, 1, 2, 1};

  private final Random random = new Random(1);

  /** An element of data as {@code [1, channel, line, pixel]}, or of weights. */
  private interface Element {
    double at(int outer, int channel, int line, int pixel);
  }

  /** A convolution, to which a residual of zeros is added in place. */
  private record Layer(Tensor x, Tensor w, WindowGeometry window) {
    Layer(Tensor x, Tensor w) {
      this(x, w, WindowGeometry.of(2).pads(1, 1, 1, 1));
    }

    Run run(Machine machine) {
      return machine.run(program(), List.of(x), ModelLoader.weights(List.of(w)));
    }

    List<Method> forms() {
      if (x.rank() == 5 && window.strides().product() == 1 && window.dilations().has(0, 1)) {
        return List.of(Method.WINOGRAD2, Method.WINOGRAD4, Method.WINOGRAD4_3D);
      }
      return w.size(2) == 3 ? FORMS : List.of(Method.WINOGRAD2);
    }

    Tensor exact() {
      return new Oracle(List.of(x), ModelLoader.weights(List.of(w))).outputs(program()).get(0);
    }

    private Program program() {
      Dims positions = window.positions(Dims.of(x.shape()).from(2), Dims.of(w.shape()).from(2));
      return Machine.record(
          List.of(x),
          k -> {
            Value weights = k.weight("w", F32, ModelLoader.offset(List.of(w), 0), w.shape());
            Value zeros =
                k.scalar(0)
                    .expanded(Dims.of(x.size(0)).append(positions).append(w.size(0)).toArray());
            Value residual =
                k.unary(Unary.ABS, zeros)
                    .as("residual")
                    .transposed(x.rank() == 4 ? new int[] {0, 3, 1, 2} : new int[] {0, 4, 1, 2, 3});
            k.output(
                k.conv(k.input(0), weights, null, window, 1).then(Binary.ADD, residual).as("y"));
          });
    }
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.POSITIVE_INFINITY, -3e38f, 1e20f, 1e6f, 65535, -9999})
  void outlierSpoilsOnlyTheResultsThatReadIt(float outlier) {
    for (long seed : Script.seeds(4)) {
      int channels = 5 + random.nextInt(20);
      Tensor x = noise(1 + seed % 2, channels, 3 + random.nextInt(16), 3 + random.nextInt(16));
      // The first pixel of an image has few readers, and so any size has results to keep.
      x.setDouble(0, outlier);
      x.setDouble(random.nextInt(x.elementCount()), outlier);
      WindowGeometry window =
          WindowGeometry.of(2).pads(random.longs(4, 0, seed % 3 == 2 ? 5 : 2).toArray());
      checkByWinograd(new Layer(x, learned(1 + random.nextInt(40), channels), window));
    }
  }

  @ParameterizedTest
  @ValueSource(floats = {10, 30, 100, 300, 1000, 3000})
  void moderateOutlierLeavesNoMoreThanRounding(float outlier) {
    Tensor x = noise(1, 12, 24, 24);
    for (int i = 0; i < 12; i++) {
      x.setDouble(random.nextInt(x.elementCount()), outlier);
    }
    checkByWinograd(new Layer(x, learned(16, 12)));
  }

  @ParameterizedTest
  @CsvSource({"3, 2, 1, 1", "3, 1, 2, 2", "3, 1, 3, 1", "3, 1, 1, 7", "5, 1, 1, 1", "5, 1, 2, 3"})
  void outlierSpoilsNoMoreUnderAnyWindow(int taps, int stride, int down, int across) {
    for (long seed : Script.seeds(4)) {
      int channels = 5 + random.nextInt(20);
      Tensor x =
          noise(
              1 + seed % 2,
              channels,
              (long) taps * down + random.nextInt(16),
              (long) taps * across + random.nextInt(16));
      x.setDouble(random.nextInt(x.elementCount()), Float.NaN);
      x.setDouble(random.nextInt(x.elementCount()), 1e7);
      WindowGeometry window =
          WindowGeometry.of(2)
              .strides(stride, stride)
              .dilations(down, across)
              .pads(random.longs(4, 0, seed % 3 == 2 ? 9 : 3).toArray());
      checkByWinograd(new Layer(x, learned(1 + random.nextInt(40), channels, taps), window));
    }
  }

  @Test
  void weighsEachChannelByItsFilters() {
    Tensor x =
        tensor(
            Dims.of(1, 8, 12, 12),
            (n, c, line, pixel) ->
                c == 1 && line == 5 && pixel == 6
                    ? 65535
                    : random.nextGaussian() * (c == 0 ? 1e6 : 1));
    Tensor w =
        tensor(Dims.of(16, 8, 3, 3), (o, c, i, j) -> random.nextGaussian() * (c == 0 ? 1e-7 : 0.1));
    checkByWinograd(new Layer(x, w));
  }

  @ParameterizedTest
  @ValueSource(floats = {Float.NaN, Float.POSITIVE_INFINITY, 1e6f})
  void outlierInAVolumeSpoilsOnlyTheResultsThatReadIt(float outlier) {
    Tensor x = Tensor.of(noise(2, 11, 5 * 9, 10).toFloatArray(), 2, 11, 5, 9, 10);
    for (int i = 0; i < 4; i++) {
      x.setDouble(random.nextInt(x.elementCount()), outlier);
    }
    Tensor w = Tensor.of(learned(37, 11 * 3).toFloatArray(), 37, 11, 3, 3, 3);
    WindowGeometry padded = WindowGeometry.of(3).pads(1, 1, 1, 1, 1, 1);
    checkByWinograd(new Layer(x, w, padded));
    checkByWinograd(new Layer(x, w, padded.strides(2, 2, 2)));
  }

  /** The results are so few that most tiles and phases are incomplete, or have none at all. */
  @ParameterizedTest
  @CsvSource({"1, 1", "2, 1", "1, 5"})
  void servesVolumesThatBarelyHoldAWindow(int stride, int maxDilation) {
    int taps = 3;
    for (long seed : Script.seeds(3)) {
      long[] pads = random.longs(6, 0, seed % 3 == 2 ? 6 : 2).toArray();
      long[] dilations = random.longs(3, 1, maxDilation + 1).toArray();
      long[] sizes = new long[3];
      Arrays.setAll(
          sizes,
          i ->
              Math.max(1, (taps - 1) * dilations[i] + 1 - pads[i] - pads[i + 3])
                  + random.nextInt(5));
      int channels = 5 + random.nextInt(14);
      int outputs = 1 + random.nextInt(20);
      long batch = 1 + seed % 2;
      Tensor x =
          noise(batch, channels, sizes[0] * sizes[1], sizes[2])
              .reshape(batch, channels, sizes[0], sizes[1], sizes[2]);
      x.setDouble(random.nextInt(x.elementCount()), seed % 2 == 0 ? Float.NaN : 1e7);
      Tensor w =
          learned(outputs, channels * taps, taps).reshape(outputs, channels, taps, taps, taps);
      WindowGeometry window =
          WindowGeometry.of(3).strides(stride, stride, stride).dilations(dilations).pads(pads);
      checkByWinograd(new Layer(x, w, window));
    }
  }

  @Test
  void skipsFramesOfPadding() {
    Tensor x = Tensor.of(noise(1, 11, 20, 20).toFloatArray(), 1, 11, 1, 20, 20);
    Tensor w = Tensor.of(learned(12, 11 * 3).toFloatArray(), 12, 11, 3, 3, 3);
    checkByWinograd(new Layer(x, w, WindowGeometry.of(3).pads(1, 1, 1, 1, 1, 1)));
    checkByWinograd(new Layer(x, w, WindowGeometry.of(3).pads(4, 1, 1, 3, 1, 1)));
  }

  /** Only the first frame of the window reads the channel of the outlier. */
  @Test
  void weighsEachChannelOfEachFrame() {
    Tensor x = Tensor.of(noise(1, 8, 3 * 12, 12).toFloatArray(), 1, 8, 3, 12, 12);
    x.setDouble((3 * 12 + 5) * 12 + 6, 1e7);
    Tensor w =
        tensor(
            Dims.of(16, 24, 3, 3),
            (o, c, i, j) -> random.nextGaussian() * (c == 3 || c > 5 ? 0.1 : 1e-9));
    checkByWinograd(
        new Layer(x, Tensor.of(w.toFloatArray(), 16, 8, 3, 3, 3), WindowGeometry.of(3)));
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2})
  void windowOfZerosGivesZero(int stride) {
    Layer layer =
        new Layer(
            holes(9, (n, c, line, pixel) -> random.nextGaussian()),
            learned(20, 9),
            WindowGeometry.of(2).pads(1, 1, 1, 1).strides(stride, stride));
    Tensor exact = layer.exact();
    int[] zeros =
        IntStream.range(0, exact.elementCount()).filter(i -> exact.getDouble(i) == 0).toArray();
    assertThat(zeros).hasSizeGreaterThan(100);
    for (Tensor result : checkByWinograd(layer)) {
      assertThat(IntStream.of(zeros).filter(i -> result.getDouble(i) != 0)).isEmpty();
    }
  }

  @Test
  void redoneTilesDoNotDependOnTheThreads() {
    Layer layer = new Layer(holes(9, (n, c, line, pixel) -> random.nextGaussian()), learned(20, 9));
    for (Method form : FORMS) {
      List<Tensor> alone = results(layer, 1, form);
      assertThat(results(layer, 3, form)).isEqualTo(alone);
      assertThat(results(layer, 16, form)).isEqualTo(alone);
    }
  }

  /** A huge channel without weights changes no sum, and has all tiles redone. */
  @Test
  void redoesNoTileOfSparseActivations() {
    Tensor w = tensor(Dims.of(16, 33, 3, 3), (o, c, i, j) -> c == 0 ? 0 : random.nextGaussian());
    Tensor x =
        tensor(
            Dims.of(1, 33, 17, 18),
            (n, c, line, pixel) -> c == 0 ? 0 : Math.max(0, random.nextGaussian() - 0.8));
    Tensor huge = Tensor.of(x.toFloatArray(), x.shape());
    int pixels = 17 * 18;
    IntStream.range(0, pixels).forEach(pixel -> huge.setDouble(pixel, 1e30));
    for (Method form : FORMS) {
      Tensor direct = results(new Layer(huge, w), 2, form).get(0);
      assertThat(direct).isEqualTo(results(new Layer(x, w), 2, Method.GENERATED).get(0));
      Tensor result = results(new Layer(x, w), 2, form).get(0);
      IntStream redone =
          IntStream.range(0, pixels)
              .filter(
                  pixel ->
                      IntStream.range(0, 16)
                          .map(channel -> channel * pixels + pixel)
                          .allMatch(i -> result.getDouble(i) == direct.getDouble(i)));
      assertThat(redone).isEmpty();
    }
  }

  static Stream<Arguments> designedFilters() {
    Random random = new Random(2);
    return Stream.of(
        designed("ones", (o, c, i, j) -> 1),
        designed("large whole numbers", (o, c, i, j) -> random.nextInt(20_000) - 10_000),
        designed("a box", (o, c, i, j) -> 1f / 9),
        designed("Sobel's, scaled", (o, c, i, j) -> 0.3f * SOBEL[3 * i + j]),
        designed("whole numbers over 255", (o, c, i, j) -> (random.nextInt(41) - 20) / 255f),
        designed(
            "whole numbers by two factors",
            (o, c, i, j) -> (random.nextInt(8001) - 4000) * 0.1f * (1.3f + o)),
        designed("a binomial", (o, c, i, j) -> BINOMIAL[3 * i + j] / 16),
        designed("one box among learned", (o, c, i, j) -> o == 5 ? 1 : random.nextGaussian()),
        designed("a causal mask", (o, c, i, j) -> 3 * i + j > 4 ? 0 : random.nextGaussian()),
        designed("two groups", (o, c, i, j) -> o % 2 == c % 2 ? random.nextGaussian() : 0),
        designed(
            "an infinity", (o, c, i, j) -> o + c + i + j == 0 ? 1 / 0.0 : random.nextGaussian()));
  }

  private static Arguments designed(String name, Element weights) {
    return arguments(name, tensor(Dims.of(8, 8, 3, 3), weights));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("designedFilters")
  void givesTheDirectSumsFor(String name, Tensor w) {
    Layer layer = new Layer(holes(8, (n, c, line, pixel) -> random.nextInt(16)), w);
    for (Method form : FORMS) {
      assertThat(results(layer, 2, form)).isEqualTo(results(layer, 2, Method.GENERATED));
    }
  }

  @Test
  void sumsWholeNumbersExactly() {
    Tensor w = tensor(Dims.of(16, 16, 3, 3), (o, c, i, j) -> random.nextInt(7) - 3);
    Layer layer = new Layer(holes(16, (n, c, line, pixel) -> random.nextInt(256)), w);
    assertThat(results(layer, 2, Method.WINOGRAD4)).containsOnly(layer.exact());
  }

  @Test
  void servesLearnedWeightsWithDeadFiltersAndChannels() {
    Tensor w =
        tensor(
            Dims.of(8, 8, 3, 3),
            (o, c, i, j) -> c < 5 || o == 0 ? 0 : random.nextGaussian() * (o == 1 ? 1e-43 : 0.1));
    checkByWinograd(new Layer(noise(1, 8, 9, 9), w));
  }

  /** Checks all forms, in stages and in blocks, and returns their results. */
  private static List<Tensor> checkByWinograd(Layer layer) {
    Tensor exact = layer.exact();
    List<Tensor> results = new ArrayList<>();
    for (Method form : layer.forms()) {
      for (int threads : new int[] {1, 3}) {
        for (Machine machine : Machine.each(threads, 64 << 10, form)) {
          Run run = layer.run(machine);
          assertThat(run.step("y", "conv").implementation()).startsWith(form.toString());
          assertThat(Tolerance.standard().mismatch(exact, run.result()))
              .as("%s on %s", layer, machine)
              .isEmpty();
          results.add(run.result());
        }
      }
    }
    return results;
  }

  private static List<Tensor> results(Layer layer, int threads, Method method) {
    return Machine.each(threads, 1 << 20, method).stream()
        .map(machine -> layer.run(machine).result())
        .toList();
  }

  private Tensor noise(long... shape) {
    return tensor(Dims.of(shape), (n, c, line, pixel) -> random.nextGaussian());
  }

  private Tensor learned(int outputs, int inputs) {
    return learned(outputs, inputs, 3);
  }

  private Tensor learned(int outputs, int inputs, int taps) {
    return tensor(Dims.of(outputs, inputs, taps, taps), (o, c, i, j) -> random.nextGaussian() / 12);
  }

  /** Returns an image with holes of 3 × 3 pixels, at every position within a tile. */
  private static Tensor holes(int channels, Element data) {
    return tensor(
        Dims.of(1, channels, 21, 23),
        (n, c, line, pixel) -> line % 5 < 3 && pixel % 5 < 3 ? 0 : data.at(n, c, line, pixel));
  }

  private static Tensor tensor(Dims shape, Element element) {
    Tensor tensor = Tensor.zeros(F32, shape.toArray());
    int pixels = (int) shape.get(3);
    int lines = (int) shape.get(2);
    int channels = (int) shape.get(1);
    for (int i = 0; i < tensor.elementCount(); i++) {
      int image = i / pixels / lines;
      tensor.setDouble(
          i, element.at(image / channels, image % channels, i / pixels % lines, i % pixels));
    }
    return tensor;
  }
}
