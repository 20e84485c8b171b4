package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.ir.op.Unary.RELU;
import static dev.ingot.ir.op.Unary.TANH;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Which steps a program becomes with JIT kernels. Its results are checked as well. */
class JitPlanTest {
  private static final WindowGeometry SAME = WindowGeometry.of(2).pads(1, 1, 1, 1);

  /** Checks a program for each instruction set, layer by layer. */
  private static List<Run> layers(Consumer<Script> body) {
    return Script.check(0, Machine.each(2, 1 << 20, Method.LAYERS), body);
  }

  private static Value image(Script s, long images, long height, long width, long channels) {
    return s.input(F32, images, height, width, channels).transposed(0, 3, 1, 2);
  }

  private static KernelBuilder conv(Script s, Value x, long channels) {
    return s.k.conv(x, s.weight(F32, channels, x.size(1), 3, 3), s.weight(F32, channels), SAME, 1);
  }

  private static KernelBuilder pointwise(Script s, Value x, long channels) {
    return s.k.conv(x, s.weight(F32, channels, x.size(1), 1, 1), null, WindowGeometry.of(2), 1);
  }

  private static Value layer(Script s) {
    return conv(s, image(s, 1, 6, 6, 16), 16).then(TANH).as(s.name());
  }

  private static void outputChannelsLast(Script s, KernelBuilder kernel) {
    s.k.output(kernel.as("y").transposed(0, 2, 3, 1));
  }

  @ParameterizedTest
  @EnumSource(names = {"GENERATED", "WINOGRAD2", "WINOGRAD4"})
  void sumsDeadResidualInPlace(Method method) {
    List<Run> runs =
        Script.check(
            0,
            Machine.each(2, 1 << 20, method),
            s -> {
              Value branch = layer(s);
              s.k.output(branch);
              outputChannelsLast(s, conv(s, branch, 16).then(ADD, layer(s)).then(RELU));
            });
    for (Run run : runs) {
      assertThat(run.step("y", "conv").postOps()).containsExactly("add", "sum", "relu");
      assertThat(run.step("y", "conv").implementation())
          .startsWith(method == Method.GENERATED ? "direct" : method.toString());
    }
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("dev.ingot.runtime.PlanTest#residualsThatMustSurvive")
  void keepsResidualThatIs(String what, BiFunction<Script, Value, Value> residual) {
    List<Run> runs =
        layers(
            s -> {
              Value x = layer(s);
              outputChannelsLast(s, conv(s, x, 16).then(ADD, residual.apply(s, x)));
            });
    for (Run run : runs) {
      assertThat(run.step("y", "conv").postOps()).containsExactly("add", "add");
    }
  }

  /** The first attention reads one tensor three times, and the second differs in its scale. */
  @Test
  void givesLayersThatShareTheirTasksTheirOwnMemory() {
    Script.check(
        0,
        Machine.each(),
        s -> {
          Value x = s.input(F32, 1, 8, 9, 16);
          Value y = s.input(F32, 1, 8, 9, 16);
          Value z = s.input(F32, 1, 8, 9, 16);
          s.k.output(s.k.attention(x, x, x, null, 1).as("self"));
          s.k.output(s.k.attention(x, y, z, null, 0.5f).as("scaled"));
          s.k.output(s.k.attention(x, y, z, null, 1).as("cross"));
          s.k.output(s.k.attention(z, x, y, null, 1).as("rotated"));
          s.k.output(s.k.layerNorm(x, null, null, 1e-5f).as("first"));
          s.k.output(s.k.layerNorm(y, null, null, 1e-5f).as("second"));
          s.k.output(s.k.layerNorm(z, null, null, 1).as("damped"));
        });
  }

  @Test
  void transposesInBlocksWithRemainders() {
    List<String> implementations = new ArrayList<>();
    for (long seed : Script.seeds(25)) {
      Script.check(
              seed,
              Machine.each(1 + (int) seed % 3, 1 << 20, Method.LAYERS),
              s -> {
                int side = s.between(2, s.oneOf(4, 40, 150));
                long[] shape = {s.between(1, 2), side, s.between(1, 2), s.between(2, 6000 / side)};
                s.k.output(s.input(F32, shape).transposed(s.permutation(4)));
              })
          .forEach(run -> run.steps().forEach(step -> implementations.add(step.implementation())));
    }
    assertThat(implementations).anyMatch(name -> name.startsWith("transpose:"));
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 3})
  void shufflesGroupsOfChannels(int groups) {
    for (Run run : layers(s -> s.k.output(s.input(F32, 9, groups, 58).transposed(0, 2, 1)))) {
      assertThat(run.steps())
          .singleElement()
          .matches(step -> step.implementation().startsWith("transpose:"));
    }
  }

  @Test
  void multipliesFramesOfASignalByALongWindow() {
    for (long seed : Script.seeds(16)) {
      List<Run> runs =
          Script.check(
              seed,
              Machine.each(2, 4096L << seed % 8, Method.GENERATED),
              s -> {
                int taps = s.between(17, 70);
                long channels = s.oneOf(1, 1, 3);
                Value x = s.floats(Dims.of(s.between(1, 3), channels, taps + s.oneOf(0, 9, 200)));
                Value w = s.weight(F32, s.between(1, 40), channels, taps);
                WindowGeometry hop = WindowGeometry.of(1).strides(s.oneOf(1, 7, taps));
                s.k.output(s.k.conv(x, w, s.weight(F32, w.size(0)), hop, 1).then(RELU).as("y"));
              });
      for (Run run : runs) {
        assertThat(run.step("y", "conv").implementation()).startsWith("panels:");
      }
    }
  }

  @Test
  void concatenatesWithoutCopies() {
    List<Run> runs =
        layers(
            s -> {
              Value first = conv(s, image(s, 2, 5, 4, 6), 7).then(TANH).as("first");
              Value second = s.k.maxPool(first, SAME, 3, 3).as("second");
              Value third = s.k.binary(MUL, first, second).as("third");
              Value whole = s.k.concat(1, first, second, third).as("whole");
              outputChannelsLast(s, pointwise(s, whole, 5));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("conv", "pool", "pointwise", "conv");
    }
  }

  @Test
  void growsConcatenationWithoutCopies() {
    List<Run> runs =
        layers(
            s -> {
              Value a = layer(s);
              Value b = pointwise(s, a, 3).as("b");
              Value c = pointwise(s, s.k.concat(1, a, b).as("ab"), 3).as("c");
              Value longer = s.k.concat(1, a, b, c).as("abc");
              Value d = pointwise(s, longer, 3).as("d");
              outputChannelsLast(s, s.k.concat(1, d, longer));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("conv", "conv", "conv", "conv");
    }
  }

  @Test
  void copiesOnlyTheSecondUseOfOnePart() {
    List<Run> runs =
        layers(
            s -> {
              Value part = layer(s);
              outputChannelsLast(s, s.k.concat(1, part, part));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("conv", "copy");
    }
  }

  @Test
  void keepsConcatenationWhosePartIsReadLater() {
    List<Run> runs =
        layers(
            s -> {
              Value part = layer(s);
              Value whole = s.k.concat(1, part, layer(s)).as("whole");
              s.k.output(s.k.unary(RELU, whole).as("positive").transposed(0, 2, 3, 1));
              outputChannelsLast(s, pointwise(s, part, 3));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("conv", "conv", "pointwise", "conv");
    }
  }

  @Test
  void readsTheHeadsOfSeveralSequencesThroughViews() {
    List<Run> runs =
        layers(
            s -> {
              Value merged =
                  s.k.linear(s.input(F32, 2, 5, 8), s.weight(F32, 3 * 32, 8), null).as("qkv");
              IntFunction<Value> part =
                  i -> merged.sliced(2, 32L * i, 32, 1).reshaped(2, 5, 4, 8).transposed(0, 2, 1, 3);
              Value mask = s.input(F32, 2, 1, 1, 5);
              Value heads =
                  s.k
                      .attention(part.apply(0), part.apply(1), part.apply(2), mask, 0.3f)
                      .thenTransposed(0, 2, 1, 3)
                      .as("heads");
              s.k.output(s.k.linear(heads.reshaped(2, 5, 32), s.weight(F32, 8, 32), null).as("y"));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("matmul", "attention", "matmul");
    }
  }

  @Test
  void convertsFromBytesToBytesInOnePass() {
    List<Run> runs =
        layers(
            s ->
                s.k.output(
                    s.k
                        .dequantize(s.input(U8, 7, 11), s.k.scalar(0.25f), s.k.integers(U8, 100))
                        .then(RELU)
                        .thenQuantize(s.k.scalar(0.125f), s.k.integers(I8, -7))
                        .as("y")));
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("pointwise");
    }
  }

  @Test
  void packsReversedWeightsBeforeTheFirstCall() {
    List<Run> runs =
        Script.check(
            0,
            Machine.each(2, 1 << 20, Method.WINOGRAD4),
            s -> {
              Value flipped = s.weight(F32, 8, 8, 3, 3).sliced(3, 2, 3, -1);
              outputChannelsLast(s, s.k.conv(image(s, 1, 5, 5, 8), flipped, null, SAME, 1));
            });
    for (Run run : runs) {
      assertThat(run.kinds()).containsExactly("conv");
    }
  }

  @Test
  void joinsInvertedBottleneckIntoOneGroup() {
    for (Run run : bottleneck(Method.DEPTH_FIRST, false)) {
      assertThat(run.kinds()).containsExactly("conv+conv+conv");
    }
  }

  @Test
  void keepsLayersApartIfAsked() {
    for (Run run : bottleneck(Method.LAYERS, false)) {
      assertThat(run.kinds()).containsExactly("conv", "conv", "conv");
    }
  }

  @Test
  void endsGroupAtValueThatIsReadElsewhere() {
    for (Run run : bottleneck(Method.DEPTH_FIRST, true)) {
      assertThat(run.kinds()).containsExactly("conv", "conv+conv");
    }
  }

  private static List<Run> bottleneck(Method method, boolean showsExpanded) {
    return Script.check(
        0,
        Machine.each(2, 64 << 10, method),
        s -> {
          Value x = image(s, 1, 60, 14, 4);
          Value expanded = pointwise(s, x, 16).then(RELU).as("expanded");
          Value mixed =
              s.k.conv(expanded, s.weight(F32, 16, 1, 3, 3), null, SAME, 16).then(RELU).as("mixed");
          outputChannelsLast(s, pointwise(s, mixed, 4).then(ADD, x));
          if (showsExpanded) {
            s.k.output(expanded.transposed(0, 2, 3, 1));
          }
        });
  }
}
