package dev.ingot.runtime;

import static dev.ingot.runtime.JitCheck.check;
import static dev.ingot.runtime.RandomLayers.bias;
import static dev.ingot.runtime.RandomLayers.convolved;
import static dev.ingot.runtime.RandomLayers.finish;
import static dev.ingot.runtime.RandomLayers.scaled;
import static dev.ingot.runtime.RandomLayers.source;
import static dev.ingot.runtime.RandomLayers.weights;
import static dev.ingot.runtime.RandomLayers.window;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Assembly;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Padding, and Winograd, grouped, 3-D and transposed convolutions by JIT kernels. */
class RandomJitConvolutionsTest {
  @Test
  void convolvesByEachMethod() {
    check(
        14,
        List.of(Method.GENERATED, Method.WINOGRAD2, Method.WINOGRAD4),
        List.of("direct", "winograd2", "winograd4"),
        s -> {
          boolean manyTiles = s.chance(0.4);
          int stride = s.oneOf(1, 1, 2);
          WindowGeometry window =
              WindowGeometry.of(2)
                  .pads(s.sizes(4, 0, s.oneOf(1, 1, 7)))
                  .strides(stride, stride)
                  .dilations(s.sizes(2, 1, stride == 1 ? s.oneOf(1, 3) : 1));
          long in = s.between(5, manyTiles ? 9 : 40);
          Dims x =
              Dims.of(s.between(1, 2), in)
                  .append(
                      s.sizes(2, window.dilations().product() > 1 ? 7 : 3, manyTiles ? 40 : 10));
          Dims w = Dims.of(s.between(1, manyTiles ? 9 : 70), in, 3, 3);
          s.k.output(convolved(s, s.floats(x), weights(s, w), window, 1));
        });
  }

  @Test
  void padsWithItsOwnData() {
    check(
        12,
        "pass",
        s -> {
          Dims x = Dims.of(s.between(1, 2), s.between(6, 12)).append(s.sizes(2, 14, 24));
          long[] pads =
              Dims.of(0, 0)
                  .append(s.sizes(2, 0, 5))
                  .append(0, 0)
                  .append(s.sizes(2, 1, 5))
                  .toArray();
          Assembly.Mode mode =
              s.oneOf(Assembly.Mode.REFLECT, Assembly.Mode.EDGE, Assembly.Mode.WRAP);
          s.k.output(s.k.pad(s.floats(x), mode, null, pads).as("padded"));
        });
  }

  @Test
  void convolvesGroups() {
    check(
        40,
        "grouped",
        s -> {
          int rank = s.oneOf(1, 2, 2, 3);
          Dims kernel = s.chance(0.2) ? Dims.filled(rank, 1) : Dims.of(s.sizes(rank, 1, 3));
          WindowGeometry window = rank == 3 ? volumeWindow(s) : window(s, rank);
          int groups = s.between(2, rank == 3 ? 3 : 7);
          long in = s.oneOf(1, 2, 4, 4, 8, s.between(1, 20));
          long out = s.chance(0.6) ? in : s.between(1, s.oneOf(12, 70 / rank));
          Value x = s.floats(source(s, groups * in, window, kernel));
          Value w = weights(s, Dims.of(groups * out, in).append(kernel));
          s.k.output(convolved(s, x, w, window, groups));
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 4, 8, 12})
  void keepsNanWithinItsGroup(int group) {
    int channels = 5 * group;
    Tensor x = Tensor.zeros(F32, 1, channels, 1, 1);
    x.setDouble(group, Double.NaN);
    List<Tensor> weights = List.of(Tensor.zeros(F32, channels, group, 1, 1));
    Program program =
        Machine.record(
            List.of(x),
            k -> {
              Value w = k.weight("w", F32, ModelLoader.offset(weights, 0), channels, group, 1, 1);
              k.output(k.conv(k.input(0), w, null, WindowGeometry.of(2), 5).as("y"));
            });
    for (Machine machine : Machine.each()) {
      Run run = machine.run(program, List.of(x), ModelLoader.weights(weights));
      assertThat(run.step("y", "conv").implementation()).startsWith("grouped");
      assertThat(IntStream.range(0, channels).filter(i -> Double.isNaN(run.result().getDouble(i))))
          .isEqualTo(IntStream.range(group, 2 * group).boxed().toList());
    }
  }

  @Test
  void convolvesVolumesByEachMethod() {
    check(
        16,
        List.of(Method.GENERATED, Method.WINOGRAD2, Method.WINOGRAD4, Method.WINOGRAD4_3D),
        List.of("direct", "winograd2", "winograd4", "winograd4-3d"),
        s -> {
          boolean square = s.chance(0.6);
          Dims kernel =
              square ? Dims.of(s.between(1, 3), 3, 3) : Dims.of(s.sizes(3, 1, s.oneOf(1, 3)));
          WindowGeometry window = volumeWindow(s);
          if (square) {
            window = window.strides(s.between(1, 2), 1, 1).dilations(s.between(1, 2), 1, 1);
          }
          long in = s.between(square ? 5 : 1, 18);
          Value w = weights(s, Dims.of(s.between(1, 20), in).append(kernel));
          s.k.output(convolved(s, s.floats(source(s, in, window, kernel)), w, window, 1));
        });
  }

  @Test
  void convolvesTransposedByPhases() {
    check(
        50,
        List.of(Method.GENERATED),
        List.of("direct", "grouped"),
        s -> {
          int rank = s.oneOf(1, 2, 2, 3);
          Dims kernel = Dims.of(s.sizes(rank, 1, rank == 1 ? 20 : 7 - rank));
          Dims pixels = Dims.of(s.sizes(rank, 1, rank == 1 ? 60 : 18 / rank - 2));
          WindowGeometry unpadded =
              WindowGeometry.of(rank)
                  .strides(s.sizes(rank, 1, rank == 1 ? 8 : 5 - rank))
                  .dilations(s.sizes(rank, 1, s.oneOf(1, 1, 4)));
          Dims whole = unpadded.spread(pixels, kernel);
          WindowGeometry window =
              unpadded.pads(
                  Dims.generate(
                          2 * rank,
                          i ->
                              s.between(
                                  s.oneOf(0, 0, -2),
                                  (int) Math.min(5, (whole.get(i % rank) - 1) / 2)))
                      .toArray());
          int groups = s.oneOf(1, 1, 2, 5);
          long in = s.oneOf(1, 4, s.between(1, 20 / groups));
          long out = s.chance(0.4) ? in : s.between(1, 40 / groups);
          Dims x = Dims.of(s.between(1, 2), groups * in).append(pixels);
          Value w = weights(s, Dims.of(groups * in, out).append(kernel));
          KernelBuilder conv =
              s.k.convTranspose(s.floats(x), w, bias(s, groups * out), window, groups);
          Dims shape = Dims.of(x.get(0), groups * out).append(window.spread(pixels, kernel));
          s.k.output(finish(s, scaled(s, conv, in * kernel.product()), shape));
        });
  }

  private static WindowGeometry volumeWindow(Script s) {
    return WindowGeometry.of(3)
        .strides(s.sizes(3, 1, s.oneOf(1, 2)))
        .dilations(s.sizes(3, 1, s.oneOf(1, 1, 2)))
        .pads(s.sizes(6, 0, s.oneOf(0, 1, 2)));
  }
}
