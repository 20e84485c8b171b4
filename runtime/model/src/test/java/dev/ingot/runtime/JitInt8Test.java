package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** The JIT kernels for int8, with each dot product that runs here, at full-range weights. */
class JitInt8Test {
  private static void check(int count, String algorithm, Consumer<Script> body) {
    for (long seed : Script.seeds(count)) {
      List<Machine> machines =
          Machine.each(1 + (int) (seed % 3), 4096L << (seed % 8), Method.GENERATED).stream()
              .flatMap(Machine::withEachDotProduct)
              .toList();
      assumeFalse(machines.isEmpty(), "this processor has no dot product");
      for (Run run : Script.check(seed, machines, body)) {
        assertThat(run.steps())
            .as("seed %d", seed)
            .anyMatch(step -> step.implementation().matches(algorithm + ":ingot_.*"));
      }
    }
  }

  @Test
  void multiplies() {
    check(
        16,
        "panels_int8",
        s -> {
          Dims shape = Dims.of(s.between(1, 2), s.oneOf(1, 7, 40), s.oneOf(1, 18, 64, 270));
          long depth = s.oneOf(1, 6, 64, s.between(100, 200));
          Value a = s.any(s.oneOf(U8, U8, I8), shape.with(2, depth));
          Value b = s.weight(s.oneOf(I8, U8), depth, shape.get(2));
          Value zeroPoints = weightZeroPoints(s, b, Dims.of(shape.get(2)));
          finish(s, s.k.matmulInteger(a, b, zeroPoint(s, a), zeroPoints), shape);
        });
  }

  @Test
  void convolvesWithPaddingThatCountsAsTheZeroPoint() {
    check(
        20, "(panels|direct)_int8", s -> convolve(s, s.oneOf(1, 3, 8, 21), s.oneOf(1, 10, 70), 1));
  }

  @Test
  void slidesOverEachChannel() {
    check(
        6,
        "(stencil|band)",
        s -> {
          int channels = s.oneOf(2, 19, 32);
          convolve(s, 1, channels, channels);
        });
  }

  /** The scale is a power of two, so each layer rounds exactly as the oracle does. */
  @Test
  void passesBytesOnDepthFirst() {
    List<String> groups = new ArrayList<>();
    for (long seed : Script.seeds(8)) {
      List<Machine> machines =
          Machine.each(1 + (int) (seed % 2), 16384, Method.GENERATED).stream()
              .flatMap(Machine::withEachDotProduct)
              .toList();
      assumeFalse(machines.isEmpty(), "this processor has no dot product");
      for (Run run : Script.check(seed, machines, JitInt8Test::quantizedLayers)) {
        run.steps().stream()
            .filter(step -> step.implementation().startsWith("depth_first"))
            .forEach(step -> groups.add(step.kind()));
      }
    }
    assertThat(groups).anyMatch(kind -> kind.contains("conv+conv"));
    assertThat(groups).anyMatch(kind -> kind.contains("conv+pointwise+conv"));
  }

  private static void quantizedLayers(Script s) {
    Value zero = s.k.integers(U8, 117).reshaped();
    Value x = s.input(U8, 1, s.between(60, 90), s.oneOf(17, 24), 5).transposed(0, 3, 1, 2);
    for (int layer = 0; layer < 3; layer++) {
      boolean depthwise = layer == 1 && s.chance(0.5);
      long channels = x.size(1);
      long side = depthwise ? 3 : s.oneOf(1, 1, 3);
      Value w =
          depthwise
              ? s.weight(I8, channels, 1, side, side)
              : s.weight(I8, s.oneOf(6, 13), channels, side, side);
      WindowGeometry same = WindowGeometry.of(2).pads(Dims.filled(4, side / 2).toArray());
      x =
          s.k
              .convInteger(
                  x, w, zero, s.k.integers(I8, 0).reshaped(), same, depthwise ? (int) channels : 1)
              .thenCast(F32)
              .thenQuantize(s.k.scalar(256), zero)
              .as(s.name());
    }
    s.k.output(x.transposed(0, 2, 3, 1));
  }

  private static void convolve(Script s, long inputs, long outputs, int groups) {
    int rank = s.oneOf(1, 2, 2);
    Dims kernel = Dims.of(s.sizes(rank, 1, 3));
    WindowGeometry window =
        WindowGeometry.of(rank)
            .strides(s.sizes(rank, 1, 2))
            .dilations(s.sizes(rank, 1, 2))
            .pads(s.sizes(2 * rank, 0, 3));
    Dims pixels = Dims.of(s.sizes(rank, 5, 12));
    Value x = s.any(s.oneOf(U8, U8, I8), Dims.of(s.between(1, 2), inputs * groups).append(pixels));
    Value w = s.weight(s.oneOf(I8, U8), Dims.of(outputs, inputs).append(kernel).toArray());
    Value zeroPoints = weightZeroPoints(s, w, Dims.filled(w.rank(), 1).with(0, outputs));
    finish(
        s,
        s.k.convInteger(x, w, zeroPoint(s, x), zeroPoints, window, groups),
        Dims.of(x.size(0), outputs).append(window.positions(pixels, kernel)));
  }

  /** Returns a zero point that the planner knows, or one that only a call does. */
  private static Value zeroPoint(Script s, Value x) {
    ElementType type = x.elementType();
    return s.chance(0.5) ? s.input(type) : s.k.integers(type, s.oneOf(0, 117)).reshaped();
  }

  private static Value weightZeroPoints(Script s, Value w, Dims each) {
    ElementType type = w.elementType();
    return s.chance(0.4)
        ? s.weight(type, each.toArray())
        : s.k.integers(type, type == U8 ? 128 : 0).reshaped();
  }

  /** The remainder is as large as an error of one in a sum, which the tolerance would hide. */
  private static void finish(Script s, KernelBuilder sums, Dims shape) {
    sums.thenCast(F32);
    if (s.chance(0.5)) {
      Value bytes = s.any(s.oneOf(U8, I8), s.broadcastInto(shape));
      Value zero = s.k.integers(bytes.elementType(), 9).reshaped();
      sums.then(Binary.ADD, s.k.dequantize(bytes, s.k.scalar(1), zero).as(s.name()));
    }
    s.k.output(sums.then(Binary.REM, s.k.scalar(101)).as("y"));
  }
}
