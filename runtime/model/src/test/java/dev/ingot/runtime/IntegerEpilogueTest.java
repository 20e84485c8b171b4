package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Integer kernels that scale their sums and store bytes again. Every scale is a power of two, so
 * each result has to be exact, ties included.
 */
class IntegerEpilogueTest {
  private static final WindowGeometry SAME = WindowGeometry.of(2).pads(1, 1, 1, 1);

  @Test
  void convolvesFromBytesToBytes() {
    Script.checkMany(
        60,
        s -> {
          int groups = s.oneOf(1, 1, 1, 2, 24);
          long inputs = groups == 24 ? 1 : s.oneOf(3, 16, 20);
          long outputs = groups == 24 ? 24 : s.oneOf(2, 18, 64);
          long size = s.oneOf(1, 3);
          Dims shape = Dims.of(s.between(1, 2), outputs, s.between(1, 6), s.between(1, 6));
          KernelBuilder sums =
              s.k.convInteger(
                  s.any(U8, shape.with(1, groups * inputs)),
                  s.weight(I8, outputs, inputs, size, size),
                  zero(s, U8, s.oneOf(0, 0, 117)),
                  zero(s, I8, 0),
                  size == 1 ? WindowGeometry.of(2) : SAME,
                  groups);
          s.k.output(finish(s, sums, shape, 1));
        });
  }

  @Test
  void multipliesFromBytesToBytes() {
    Script.checkMany(
        40,
        s -> {
          long depth = s.oneOf(5, 64);
          Dims shape = Dims.of(s.between(1, 2), s.oneOf(1, 7), s.oneOf(1, 18, 64));
          Value b =
              s.chance(0.8) ? s.weight(I8, depth, shape.get(2)) : s.any(I8, shape.with(1, depth));
          KernelBuilder sums =
              s.k.matmulInteger(
                  s.any(U8, shape.with(2, depth)), b, zero(s, U8, s.oneOf(0, 117)), zero(s, I8, 0));
          s.k.output(finish(s, sums, shape, 2));
        });
  }

  @Test
  void runsAResidualBlockAsOneStepForEachLayer() {
    Run run =
        Script.check(
            0,
            s -> {
              Value zero = zero(s, U8, 0);
              Value x = s.input(U8, 1, 6, 6, 32).transposed(0, 3, 1, 2);
              Value skip =
                  layer(s, x).then(Unary.RELU).thenQuantize(s.k.scalar(0.25f), zero).as("skip");
              Value branch =
                  layer(s, skip)
                      .then(Unary.CLIP, 0, 64)
                      .thenQuantize(s.k.scalar(0.25f), zero)
                      .as("branch");
              Value residual = s.k.dequantize(skip, s.k.scalar(0.25f), zero).as("residual");
              Value y =
                  layer(s, branch)
                      .then(ADD, residual)
                      .then(Unary.RELU)
                      .thenQuantize(s.k.scalar(0.5f), zero)
                      .as("y");
              s.k.output(y.transposed(0, 2, 3, 1));
            });
    if (run.step("y", "conv").implementation().contains("ingot_")) {
      assertThat(run.step("y", "conv").postOps()).containsOnlyOnce("sum");
    } else {
      // oneDNN takes the scale and the bias as arguments, and rounds and rectifies as it stores.
      assertThat(run.step("skip", "conv").postOps()).isEmpty();
      assertThat(run.step("branch", "conv").postOps()).isEmpty();
      assertThat(run.step("y", "conv").postOps()).containsExactly("sum");
    }
    assertThat(run.steps())
        .allMatch(step -> step.result().startsWith("u8") || step.result().startsWith("i8"));
  }

  /** Weights up to 64 need no splitting on any processor, and 65 is where pairs could saturate. */
  @ParameterizedTest
  @ValueSource(ints = {64, -64, 65, -65})
  void splitsOnlyWeightsThatCouldSaturate(int weight) {
    Tensor x = Tensor.zeros(U8, 4, 64);
    Tensor w = Tensor.zeros(I8, 64, 16);
    IntStream.range(0, x.elementCount()).forEach(i -> x.setLong(i, 255));
    IntStream.range(0, w.elementCount()).forEach(i -> w.setLong(i, weight));
    Run run =
        Run.of(
            List.of(x),
            ModelLoader.weights(List.of(w)),
            2,
            k -> {
              Value stored = k.weight("w", I8, ModelLoader.offset(List.of(w), 0), 64, 16);
              k.output(
                  k.matmulInteger(k.input(0), stored, k.integers(U8, 0), k.integers(I8, 0))
                      .as("y"));
            });
    assertThat(run.result().toLongArray()).containsOnly(255L * 64 * weight);
    long parts = Math.abs(weight) <= 64 || new HostLibrary().hasVnni() ? 1 : 2;
    assertThat(run.step("y", "matmul").operations()).isEqualTo(parts * 2 * 4 * 64 * 16);
  }

  @ParameterizedTest
  @CsvSource({"1, 0", "37, 36", "1031, 517", "49152, 49151", "49152, 1536"})
  void findsTheLevelsWhereverTheExtremesLie(int count, int place) {
    float[] values = new float[count];
    Arrays.fill(values, 1);
    values[0] = -51;
    values[place] = 459;
    Run run = Run.of(k -> k.dynamicLevels(k.input(0)).as("y"), Tensor.of(values, count));
    assertThat(run.result().toFloatArray())
        .containsExactly(count == 1 ? new float[] {459f / 255, 0} : new float[] {2, 26});
  }

  private static KernelBuilder layer(Script s, Value x) {
    return s.k
        .convInteger(
            x, s.weight(I8, 32, 32, 1, 1), zero(s, U8, 0), zero(s, I8, 0), WindowGeometry.of(2), 1)
        .thenCast(F32)
        .then(MUL, s.k.scalar(0x1p-12f))
        .then(ADD, s.k.scalar(3));
  }

  private static Value finish(Script s, KernelBuilder sums, Dims shape, int channelAxis) {
    Dims channels = Dims.filled(shape.rank(), 1).with(channelAxis, shape.get(channelAxis));
    sums.thenCast(F32);
    if (s.chance(0.5)) {
      sums.then(MUL, s.k.cast(s.any(ElementType.I32, channels), F32).as(s.name()));
    }
    sums.then(MUL, s.k.scalar(0x1p-9f));
    if (s.chance(0.7)) {
      sums.then(ADD, s.k.cast(s.any(I8, channels), F32).as(s.name()));
    }
    if (s.chance(0.2)) {
      sums.thenQuantize(s.k.scalar(2), zero(s, U8, 101)).thenCast(F32);
    }
    ElementType type = s.oneOf(U8, U8, I8);
    if (s.chance(0.7)) {
      Permutation order = Permutation.moving(shape.rank(), channelAxis, shape.rank() - 1);
      Value dead =
          s.k
              .unary(Unary.NEG, s.input(type, shape.permuted(order).toArray()))
              .as(s.name())
              .transposed(IntStream.range(0, shape.rank()).map(order.inverse()::get).toArray());
      Value bytes = s.chance(0.6) ? dead : s.any(s.oneOf(U8, I8), s.broadcastInto(shape));
      Value zero = zero(s, bytes.elementType(), s.oneOf(0, 9));
      sums.then(ADD, s.k.dequantize(bytes, s.k.scalar(s.oneOf(0.5f, 1f)), zero).as(s.name()));
    }
    switch (s.between(0, 4)) {
      case 0 -> sums.then(Unary.RELU);
      case 1 -> sums.then(Unary.CLIP, s.oneOf(0f, -20f), s.oneOf(60f, 2000f));
      case 2 -> sums.then(Unary.LEAKY_RELU, 0.25f);
      case 3 -> sums.then(Binary.MAX, s.k.scalar(3));
      default -> {}
    }
    if (s.chance(0.85)) {
      sums.thenQuantize(s.k.scalar(s.oneOf(1f, 4f, -2f)), zero(s, type, s.oneOf(0, 0, 33)));
    }
    return sums.as("y");
  }

  private static Value zero(Script s, ElementType type, long value) {
    return s.k.integers(type, value).reshaped();
  }
}
