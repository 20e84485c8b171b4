package dev.ingot.runtime;

import static dev.ingot.runtime.JitCheck.check;
import static dev.ingot.runtime.RandomLayers.bias;
import static dev.ingot.runtime.RandomLayers.suitsPooling;
import static dev.ingot.runtime.RandomLayers.weights;
import static dev.ingot.runtime.RandomLayers.window;
import static dev.ingot.tensor.ElementType.F32;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** JIT kernels that share memory: depth-first groups, and writes into concatenations. */
class RandomJitNetworksTest {
  @Test
  void joinsLayersDepthFirst() {
    check(
        24,
        List.of(Method.GENERATED, Method.GENERATED),
        List.of("depth_first"),
        s -> {
          Dims shape =
              Dims.of(s.between(1, 3), s.between(2, 9), s.between(8, 80), s.oneOf(1, 3, 5, 9, 16));
          List<Value> values = new ArrayList<>(List.of(s.convolved(shape)));
          for (int i = s.between(2, 6); i > 0; i--) {
            values.add(layer(s, values.get(values.size() - 1), values, true));
          }
          s.k.output(values.get(values.size() - 1));
          if (s.chance(0.2)) {
            s.k.output(values.get(s.between(0, values.size() - 1)));
          }
        });
  }

  @Test
  void writesIntoConcatenations() {
    check(
        40,
        "pass",
        s -> {
          Dims shape = Dims.of(s.between(1, 2), s.oneOf(1, 4, 8, 11)).append(s.sizes(2, 1, 5));
          List<Value> values = new ArrayList<>(List.of(s.floats(shape)));
          Supplier<Value> earlier =
              () -> values.get(s.between(Math.max(0, values.size() - 4), values.size() - 1));
          for (int i = 0; i < 10; i++) {
            if (s.chance(0.65)) {
              values.add(layer(s, earlier.get(), values, false));
              continue;
            }
            int axis = s.oneOf(1, 1, 0, 2, 3);
            Value whole =
                s.k.concat(axis, earlier.get(), earlier.get(), earlier.get()).as(s.name());
            if (s.chance(0.5)) {
              whole = s.k.unary(Unary.NEG, whole).as(s.name());
            }
            long size = shape.get(axis);
            values.add(whole.sliced(axis, s.between(0, 2) * size, size, 1));
            if (s.chance(0.3)) {
              s.k.output(whole);
            }
          }
          s.k.output(values.get(values.size() - 1));
          s.k.output(earlier.get());
        });
  }

  @Test
  void nestsAndExtendsConcatenations() {
    check(
        40,
        "pass",
        s -> {
          Dims shape = Dims.of(s.sizes(4, 1, 3));
          int usual = s.between(0, 3);
          List<Value> values = new ArrayList<>(List.of(s.floats(shape), s.convolved(shape)));
          List<Value> parts = new ArrayList<>();
          for (int i = 0; i < 12; i++) {
            Value x = values.get(s.between(Math.max(0, values.size() - 4), values.size() - 1));
            if (s.chance(0.5)) {
              values.add(layer(s, x, values, false));
              continue;
            }
            int axis = s.chance(0.85) ? usual : s.between(0, 3);
            if (s.chance(0.4)) {
              parts.clear();
            }
            parts.add(x);
            parts.add(values.get(s.between(0, values.size() - 1)));
            Dims across = parts.get(0).shape().with(axis, 1);
            parts.removeIf(
                part -> !part.shape().with(axis, 1).equals(across) || part.size(axis) > 12);
            if (!parts.isEmpty()) {
              KernelBuilder concat = s.k.concat(axis, parts.toArray(Value[]::new));
              values.add((s.chance(0.15) ? concat.then(Unary.NEG) : concat).as(s.name()));
            }
          }
          values.stream().filter(value -> s.chance(0.2)).forEach(s.k::output);
          s.k.output(values.get(values.size() - 1));
        });
  }

  /** Returns a layer of a network, which may read {@code earlier} values of its shape. */
  private static Value layer(Script s, Value x, List<Value> earlier, boolean reshapes) {
    Dims kernel = s.chance(0.3) ? Dims.of(1, 1) : Dims.of(s.oneOf(1, 3, 3, 5), s.oneOf(1, 3));
    long dilation = s.oneOf(1, 1, 1, 2);
    long down = (kernel.get(0) - 1) * dilation / 2;
    long across = kernel.get(1) / 2;
    WindowGeometry window =
        WindowGeometry.of(2).dilations(dilation, 1).pads(down, across, down, across);
    if (reshapes && s.chance(0.3)) {
      window =
          window
              .strides(s.sizes(2, 1, 3))
              .pads(down + s.oneOf(0, 0, 1, 9), across, down + s.oneOf(0, 0, 1, 9), across);
    }
    long in = x.size(1);
    long out = reshapes && s.chance(0.3) ? s.between(2, 18) : in;
    int kind = suitsPooling(window, kernel) ? s.between(0, 4) : s.oneOf(0, 1, 2, 4);
    int groups = kind == 1 && in % 2 == 0 && out % 2 == 0 ? 2 : 1;
    KernelBuilder layer =
        switch (kind) {
          case 0, 1 ->
              s.k
                  .conv(
                      x,
                      weights(s, Dims.of(out, in / groups).append(kernel)),
                      bias(s, out),
                      window,
                      groups)
                  .then(Binary.MUL, s.k.scalar(0.25f));
          case 2 -> s.k.conv(x, weights(s, Dims.of(in, 1).append(kernel)), null, window, (int) in);
          case 3 -> s.k.maxPool(x, window, kernel.toArray()).then(Unary.CLIP, -1, 1);
          default -> s.k.unary(Unary.NEG, x);
        };
    Dims shape =
        kind == 4
            ? x.shape()
            : Dims.of(x.size(0), kind < 2 ? out : in)
                .append(window.positions(x.shape().from(2), kernel));
    Value residual = earlier.get(s.between(0, earlier.size() - 1));
    if (s.chance(0.4)) {
      layer.then(
          s.oneOf(Binary.ADD, Binary.ADD, Binary.MUL),
          residual.shape().equals(shape)
              ? residual
              : s.input(F32, s.broadcastInto(shape).toArray()));
    }
    return layer.then(Unary.CLIP, -1.5f, 1.5f).as(s.name());
  }
}
