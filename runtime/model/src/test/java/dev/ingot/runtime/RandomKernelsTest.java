package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I64;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Each kernel on random shapes, with operands in random layouts and a random chain. */
class RandomKernelsTest {

  @Test
  void attendsAsADecoder() {
    Script.checkMany(12, s -> s.k.output(s.decoderAttention()));
  }

  @Test
  void convolves() {
    Script.checkMany(
        60,
        s -> {
          ConvolutionSizes layer = ConvolutionSizes.random(s);
          long channels = layer.out() * layer.groups();
          Value bias = s.chance(0.5) ? s.floats(Dims.of(channels)) : null;
          s.k.output(
              s.finish(
                  s.k.conv(
                      s.floats(layer.x()),
                      s.floats(layer.weights()),
                      bias,
                      layer.window(),
                      layer.groups()),
                  layer.result(channels)));
        });
  }

  @Test
  void convolvesTransposed() {
    Script.checkMany(
        40,
        s -> {
          ConvolutionSizes layer = ConvolutionSizes.random(s);
          WindowGeometry window =
              s.chance(0.3)
                  ? layer.window().pads(s.sizes(2 * layer.window().rank(), -2, 2))
                  : layer.window();
          if (s.chance(0.2)) {
            window = WindowGeometry.of(window.rank()).strides(layer.kernel().toArray());
          }
          Dims x =
              layer.x().range(0, 2).append(s.sizes(window.rank(), 1, window.rank() == 3 ? 3 : 5));
          if (window.spread(x.from(2), layer.kernel()).stream().anyMatch(size -> size < 1)) {
            window = window.pads(new long[2 * window.rank()]);
          }
          Dims shape =
              Dims.of(x.get(0), layer.out() * layer.groups())
                  .append(window.spread(x.from(2), layer.kernel()));
          Value w = s.floats(Dims.of(x.get(1), layer.out()).append(layer.kernel()));
          Value bias = s.chance(0.5) ? s.floats(Dims.of(shape.get(1))) : null;
          s.k.output(
              s.finish(s.k.convTranspose(s.floats(x), w, bias, window, layer.groups()), shape));
        });
  }

  @Test
  void appliesLinearLayers() {
    Script.checkMany(
        40,
        s -> {
          Dims rows = Dims.of(s.sizes(s.between(0, 3), 1, 4));
          long in = s.oneOf(0, 1, 7, 32, 700);
          long out = s.oneOf(1, 10, 64);
          Value bias = s.chance(0.5) ? s.floats(Dims.of(out)) : null;
          s.k.output(
              s.finish(
                  s.k.linear(s.floats(rows.append(in)), s.floats(Dims.of(out, in)), bias),
                  rows.append(out)));
        });
  }

  @Test
  void multipliesBatchesOfMatrices() {
    Script.checkMany(
        60,
        s -> {
          Dims batch = Dims.of(s.sizes(s.oneOf(0, 1, 1, 2, 2, 3, 5), 1, 2 + s.between(0, 1)));
          long[] sizes = {s.oneOf(1, 3, 9), s.oneOf(0, 1, 5, 16), s.oneOf(1, 4, 18)};
          Value a = s.floats(s.broadcastInto(batch).append(sizes[0], sizes[1]));
          Value b = s.floats(s.broadcastInto(batch).append(sizes[1], sizes[2]));
          Dims both = a.shape().dropLast(2).broadcastWith(b.shape().dropLast(2)).orElseThrow();
          s.k.output(s.finish(s.k.matmul(a, b), both.append(sizes[0], sizes[2])));
        });
  }

  @Test
  void attends() {
    Script.checkMany(
        25,
        s -> {
          Dims batch = Dims.of(s.sizes(s.between(0, 3), 1, 3));
          long[] sizes = {s.oneOf(1, 5), s.oneOf(0, 1, 6, 17), s.oneOf(1, 8), s.oneOf(1, 4)};
          KernelBuilder attention =
              s.attention(
                  s.floats(batch.append(sizes[0], sizes[2])),
                  s.floats(batch.append(sizes[1], sizes[2])),
                  s.floats(batch.append(sizes[1], sizes[3])),
                  s.broadcastInto(batch.append(sizes[0], sizes[1])));
          s.k.output(s.finish(attention, batch.append(sizes[0], sizes[3])));
        });
  }

  @Test
  void multipliesIntegersExactly() {
    Script.checkMany(
        40,
        s -> {
          Dims batch = Dims.of(s.sizes(s.between(0, 2), 1, 2));
          long[] sizes = {s.oneOf(1, 5), s.oneOf(0, 1, 16, 33, 600), s.oneOf(1, 4, 18)};
          Value a = s.any(s.oneOf(I8, U8), s.broadcastInto(batch).append(sizes[0], sizes[1]));
          Value b = s.any(s.oneOf(I8, U8), s.broadcastInto(batch).append(sizes[1], sizes[2]));
          Value aZero = zeroPoint(s, a, a.shape().with(a.rank() - 1, 1));
          Value bZero = zeroPoint(s, b, b.shape().with(b.rank() - 2, 1));
          Dims both = a.shape().dropLast(2).broadcastWith(b.shape().dropLast(2)).orElseThrow();
          s.k.output(
              finishIntegers(
                  s, s.k.matmulInteger(a, b, aZero, bZero), both.append(sizes[0], sizes[2])));
        });
  }

  @Test
  void convolvesIntegersExactly() {
    Script.checkMany(
        40,
        s -> {
          ConvolutionSizes layer = ConvolutionSizes.random(s);
          Value x = s.any(s.oneOf(I8, U8), layer.x());
          Value w = s.any(s.oneOf(I8, U8), layer.weights());
          Value wZero = zeroPoint(s, w, Dims.filled(w.rank(), 1).with(0, w.size(0)));
          KernelBuilder conv =
              s.k.convInteger(
                  x, w, zeroPoint(s, x, Dims.of()), wZero, layer.window(), layer.groups());
          s.k.output(finishIntegers(s, conv, layer.result(w.size(0))));
        });
  }

  @Test
  void carriesFormatsThroughNetworks() {
    Script.checkMany(
        45,
        s -> {
          Dims shape =
              Dims.of(s.between(1, 2), s.oneOf(3, 8, 12, 16, 32), s.between(2, 5), s.between(2, 5));
          List<Value> values = new ArrayList<>(List.of(s.convolved(shape)));
          for (int i = 0; i < 8; i++) {
            Supplier<Value> earlier =
                () -> values.get(s.between(Math.max(0, values.size() - 3), values.size() - 1));
            Value x = earlier.get();
            WindowGeometry same = WindowGeometry.of(2).pads(1, 1, 1, 1);
            KernelBuilder kernel =
                switch (s.between(0, 5)) {
                  case 0 ->
                      s.k.conv(
                          x,
                          s.weight(F32, shape.get(1), shape.get(1), 1, 1),
                          null,
                          WindowGeometry.of(2),
                          1);
                  case 1 ->
                      s.k.conv(
                          x,
                          s.weight(F32, shape.get(1), 1, 3, 3),
                          s.weight(F32, shape.get(1)),
                          same,
                          (int) shape.get(1));
                  case 2 -> s.k.maxPool(x, same, 3, 3);
                  case 3 ->
                      s.k.binary(
                          Binary.MUL,
                          x,
                          s.k
                              .reduce(Reduce.REDUCE_MEAN, earlier.get(), 2, 3)
                              .then(Unary.SIGMOID)
                              .as(s.name()));
                  case 4 -> s.k.unary(Unary.SIGMOID, x);
                  default -> s.k.binary(s.oneOf(Binary.ADD, Binary.SUB), x, earlier.get());
                };
            if (s.chance(0.6)) {
              kernel.then(
                  s.oneOf(Binary.ADD, Binary.ADD, Binary.MUL),
                  s.chance(0.7) ? earlier.get() : s.floats(s.broadcastInto(shape)));
            }
            values.add(kernel.then(s.oneOf(Unary.TANH, Unary.SIGMOID)).as(s.name()));
          }
          s.k.output(values.get(values.size() - 1));
          s.k.output(values.get(s.between(0, values.size() - 1)));
        });
  }

  private static Value zeroPoint(Script s, Value of, Dims shape) {
    return s.chance(0.4)
        ? s.k.integers(of.elementType(), 0)
        : s.any(of.elementType(), s.chance(0.5) ? Dims.of() : shape);
  }

  private static Value finishIntegers(Script s, KernelBuilder kernel, Dims shape) {
    if (s.chance(0.3)) {
      kernel.then(Binary.ADD, s.any(I32, s.broadcastInto(shape)));
    }
    return s.chance(0.5)
        ? kernel.as("exact")
        : s.finish(kernel.thenCast(F32).then(Binary.MUL, s.k.scalar(1e-5f)), shape);
  }

  @Test
  void pools() {
    Script.checkMany(
        60,
        s -> {
          ConvolutionSizes layer = ConvolutionSizes.random(s).withPadsSmallerThanItsWindow();
          long[] kernel = layer.kernel().toArray();
          Dims shape = layer.result(layer.x().get(1));
          if (s.chance(0.5)) {
            int style = s.between(0, 2);
            long[] counted =
                layer.window().pads().stream()
                    .map(pad -> style == 0 ? 0 : style == 1 ? pad : s.between(0, (int) pad))
                    .toArray();
            s.k.output(
                s.finish(s.k.avgPool(s.floats(layer.x()), layer.window(), counted, kernel), shape));
          } else if (s.chance(0.5)) {
            s.k.output(
                s.k
                    .maxPool(s.any(s.oneOf(F32, I8, U8), layer.x()), layer.window(), kernel)
                    .as("y"));
          } else {
            Value x = s.k.unary(Unary.TANH, s.floats(layer.x())).as("x");
            s.k.output(
                s.finish(s.k.maxPool(x, layer.window(), kernel).then(Unary.CLIP, -2, 2), shape));
          }
        });
  }

  @Test
  void reduces() {
    Script.checkMany(
        60,
        s -> {
          Dims shape = s.shape(s.between(0, 5));
          int[] axes =
              s.chance(0.3)
                  ? IntStream.range(2, shape.rank()).toArray()
                  : IntStream.range(0, shape.rank()).filter(axis -> s.chance(0.5)).toArray();
          Dims reduced =
              Dims.generate(
                  shape.rank(), axis -> Arrays.binarySearch(axes, axis) >= 0 ? 1 : shape.get(axis));
          s.k.output(
              s.finish(s.k.reduce(s.oneOf(Reduce.values()), s.floats(shape), axes), reduced));
          s.k.output(
              s.k
                  .reduce(
                      s.oneOf(Reduce.REDUCE_SUM, Reduce.REDUCE_MEAN, Reduce.REDUCE_MAX),
                      s.any(s.oneOf(I64, I32, I8, U8), shape),
                      axes)
                  .as("integers"));
          s.k.output(
              s.k
                  .reduce(s.oneOf(Reduce.REDUCE_MIN, Reduce.REDUCE_MAX), s.any(BOOL, shape), axes)
                  .as("truths"));
        });
  }

  @Test
  void normalisesScansAndSorts() {
    Script.checkMany(
        30,
        s -> {
          Dims shape = s.shape(s.between(1, 5));
          int axis = s.between(0, shape.rank() - 1);
          Supplier<Value> vector =
              () -> s.chance(0.7) ? s.floats(shape.from(shape.rank() - 1)) : null;
          s.k.output(
              s.finish(
                  s.chance(0.5)
                      ? s.k.softmax(s.floats(shape), axis)
                      : s.k.logSoftmax(s.floats(shape), axis),
                  shape));
          s.k.output(
              s.finish(s.k.layerNorm(s.floats(shape), vector.get(), vector.get(), 1e-3f), shape));
          s.k.output(s.finish(s.k.rmsNorm(s.floats(shape), vector.get(), 1e-3f), shape));
          s.k.output(s.k.cumSum(s.any(s.oneOf(F32, I64, U8), shape), axis).as("sums"));
          s.k.output(
              s.k
                  .argSort(
                      s.input(s.oneOf(F32, I32, U8), shape.toArray()),
                      axis,
                      s.between(0, (int) shape.get(axis)),
                      s.chance(0.5))
                  .as("order"));
        });
  }

  @Test
  void picksTheFirstOfLongAndOfManyLines() {
    Script.checkMany(
        16,
        s -> {
          long[] shape = {s.between(1, 4), s.between(1000, 2500)};
          int axis = s.between(0, 1);
          long count = Math.min(shape[axis], s.oneOf(1, 1, 7, 1100));
          Value x = s.input(s.oneOf(F32, I64, U8), shape);
          Value order = s.k.argSort(x, axis, count, s.chance(0.5)).as("order");
          s.k.output(order);
          s.k.output(s.k.gather(s.input(F32, 2, shape[axis]), order, 1).as("picked"));
        });
  }

  @Test
  void broadcastsPointwiseChains() {
    Script.checkMany(
        120,
        s -> {
          Dims shape = s.shape(s.oneOf(0, 1, 2, 3, 4, 4, 4, 5, 7));
          Value a = s.floats(s.broadcastInto(shape));
          Value b = s.floats(s.broadcastInto(shape));
          Dims both = a.shape().broadcastWith(b.shape()).orElseThrow();
          Value y =
              s.k.binary(s.oneOf(Binary.ADD, Binary.SUB, Binary.MUL, Binary.MIN), a, b).as("y");
          s.k.output(
              s.finish(
                  s.k.binary(Binary.SUB, s.floats(both), s.floats(s.broadcastInto(both))), both));
          s.k.output(
              s.finish(
                  s.k.unary(Unary.TANH, y).then(Binary.ADD, s.oneOf(a, b, y, s.k.scalar(2))),
                  both));
          s.k.output(s.oneOf(a, b, y));
        });
  }

  @Test
  void comparesAndSelectsFloats() {
    Script.checkMany(
        30,
        s -> {
          Dims shape = s.shape(s.between(0, 5));
          Value a = s.floats(s.broadcastInto(shape));
          Value b = s.chance(0.3) ? a : s.floats(s.broadcastInto(shape));
          Binary comparison =
              s.oneOf(
                  Binary.EQUAL,
                  Binary.LESS,
                  Binary.LESS_OR_EQUAL,
                  Binary.GREATER,
                  Binary.GREATER_OR_EQUAL);
          Value truths = s.k.binary(comparison, a, b).as("truths");
          s.k.output(truths);
          s.k.output(s.k.cast(truths, F32).then(Unary.NEG).as("counted"));
          Value full = s.floats(shape);
          Value other = s.floats(s.broadcastInto(shape));
          s.k.output(
              s.finish(
                  s.chance(0.5) ? s.k.where(truths, full, other) : s.k.where(truths, other, full),
                  shape));
        });
  }

  @Test
  void convertsSelectsAndQuantizes() {
    Script.checkMany(
        40,
        s -> {
          Dims shape = s.shape(s.between(0, 5));
          ElementType type = s.oneOf(I64, I32, I8, U8);
          Supplier<Value> integers = () -> s.any(type, s.broadcastInto(shape));
          Value truths =
              s.k
                  .binary(s.oneOf(Binary.LESS, Binary.EQUAL), integers.get(), integers.get())
                  .as("truths");
          s.k.output(
              s.k
                  .where(truths, s.any(type, shape), integers.get())
                  .then(s.oneOf(Binary.SUB, Binary.MUL), integers.get())
                  .thenCast(s.oneOf(F32, I8, BOOL, I64))
                  .as("chosen"));
          ElementType narrow = s.oneOf(I8, U8);
          Dims along = s.broadcastInto(shape);
          Value scale =
              s.chance(0.5)
                  ? s.k.scalar(0.01f)
                  : s.k.binary(Binary.MUL, s.floats(along), s.k.scalar(1f / 64)).as("scale");
          Value quantized =
              s.k.quantize(s.floats(shape), scale, s.any(narrow, along)).as("quantized");
          s.k.output(quantized);
          s.k.output(s.finish(s.k.dequantize(quantized, scale, s.any(narrow, along)), shape));
        });
  }

  @Test
  void joinsPadsAndGathers() {
    Script.checkMany(
        40,
        s -> {
          Dims shape = s.shape(s.between(1, 5));
          int axis = s.between(0, shape.rank() - 1);
          ElementType type = s.oneOf(F32, F32, I64, U8);
          Supplier<Value> part = () -> s.any(type, shape.with(axis, s.oneOf(0, 1, 3, 8, 16)));
          s.k.output(s.k.concat(axis, part.get(), part.get(), part.get()).as("joined"));
          Value fill = s.chance(0.5) ? s.any(type, Dims.of(1)) : null;
          s.k.output(
              s.k
                  .pad(
                      s.any(type, shape),
                      s.oneOf(Assembly.Mode.values()),
                      fill,
                      s.sizes(2 * shape.rank(), 0, shape.rank() > 3 ? 1 : 3))
                  .as("padded"));
          Value x = s.any(type, shape.with(axis, 3));
          s.k.output(
              s.k
                  .gather(
                      x, s.any(s.oneOf(I64, I32), Dims.of(s.sizes(s.between(0, 2), 1, 3))), axis)
                  .as("slices"));
          s.k.output(s.k.gatherElements(x, s.any(s.oneOf(I64, I32), shape), axis).as("elements"));
        });
  }
}
