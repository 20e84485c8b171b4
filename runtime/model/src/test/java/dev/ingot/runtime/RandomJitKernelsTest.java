package dev.ingot.runtime;

import static dev.ingot.runtime.JitCheck.check;
import static dev.ingot.runtime.RandomLayers.bias;
import static dev.ingot.runtime.RandomLayers.convolved;
import static dev.ingot.runtime.RandomLayers.finish;
import static dev.ingot.runtime.RandomLayers.scaled;
import static dev.ingot.runtime.RandomLayers.source;
import static dev.ingot.runtime.RandomLayers.suitsPooling;
import static dev.ingot.runtime.RandomLayers.weights;
import static dev.ingot.runtime.RandomLayers.window;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** JIT kernels at sizes that have tiles, tails, panels, slabs and several tasks. */
class RandomJitKernelsTest {
  private static final OpCall REPEATING =
      ProgramBuilder.resizing(Resize.Interpolation.NEAREST, Resize.Coordinates.ASYMMETRIC)
          .with(Resize.ROUNDING, Resize.Rounding.FLOOR);

  @Test
  void convolves() {
    check(
        40,
        "direct",
        s -> {
          int rank = s.oneOf(1, 2, 2);
          Dims kernel = s.chance(0.3) ? Dims.filled(rank, 1) : kernel(s, rank);
          WindowGeometry window = window(s, rank);
          long in = s.chance(0.3) ? s.between(1, 5) : s.between(6, kernel.product() > 9 ? 20 : 70);
          Dims x = source(s, in, window, kernel);
          Dims w = Dims.of(s.between(1, s.oneOf(18, 70)), in).append(kernel);
          s.k.output(convolved(s, s.floats(x), weights(s, w), window, 1));
        });
  }

  @Test
  void slidesOverEachChannel() {
    check(
        40,
        "stencil",
        s -> {
          int rank = s.oneOf(1, 2, 2);
          Dims kernel = kernel(s, rank);
          WindowGeometry window = window(s, rank);
          int channels = s.between(1, 40);
          Value x = s.floats(source(s, channels, window, kernel));
          Dims shape = x.shape().range(0, 2).append(window.positions(x.shape().from(2), kernel));
          long[] sizes = kernel.toArray();
          s.k.output(
              switch (s.between(suitsPooling(window, kernel) ? 0 : 2, 3)) {
                case 0 -> finish(s, s.k.maxPool(x, window, sizes).then(Unary.CLIP, -2, 2), shape);
                case 1 -> finish(s, s.k.avgPool(x, window, window.pads().toArray(), sizes), shape);
                default ->
                    convolved(
                        s, x, weights(s, Dims.of(channels, 1).append(kernel)), window, channels);
              });
        });
  }

  @Test
  void enlarges() {
    check(
        16,
        List.of(Method.GENERATED),
        List.of("panels", "pass"),
        s -> {
          Dims x = Dims.of(s.between(1, 2), s.between(1, 36)).append(s.sizes(2, 1, 6));
          Dims factors = Dims.of(s.sizes(2, 1, 3));
          Dims shape = x.range(0, 2).append(x.get(2) * factors.get(0), x.get(3) * factors.get(1));
          s.k.output(finish(s, s.k.resize(s.floats(x), REPEATING, shape.toArray()), shape));
          long out = s.between(1, 20);
          Value w = weights(s, Dims.of(x.get(1), out).append(factors));
          WindowGeometry window = WindowGeometry.of(2).strides(factors.toArray());
          s.k.output(
              finish(
                  s,
                  s.k.convTranspose(s.floats(x), w, bias(s, out), window, 1),
                  shape.with(1, out)));
        });
  }

  @Test
  void multipliesByPanels() {
    check(
        30,
        "panels",
        s -> {
          boolean tall = s.chance(0.3);
          Dims rows =
              tall ? Dims.of(s.between(100, 1000)) : Dims.of(s.sizes(s.between(0, 4), 1, 3));
          long in = s.between(1, tall ? 50 : 500);
          long out = s.between(1, tall ? 20 : 200);
          Value x = s.floats(rows.append(in));
          KernelBuilder product =
              rows.rank() > 0 && s.chance(0.3) && in * out < 2000
                  ? s.k.matmul(x, weights(s, Dims.of(in, out)))
                  : s.k.linear(x, weights(s, Dims.of(out, in)), bias(s, out));
          s.k.output(finish(s, scaled(s, product, in), rows.append(out)));
        });
  }

  @Test
  void multipliesByComputedMatrices() {
    check(
        30,
        "batched",
        s -> {
          Dims batch = Dims.of(s.sizes(s.between(0, 3), 1, s.oneOf(2, 4)));
          boolean few = batch.product() < 3;
          long rows = s.between(1, few ? s.oneOf(20, 500) : 14);
          long depth = s.between(1, few && rows < 30 ? s.oneOf(40, 1200) : 20);
          long columns = s.between(1, few && rows < 30 ? 80 : 30);
          Value a = s.floats(batch.append(rows, depth));
          Value b = s.floats(s.broadcastInto(batch).append(depth, columns));
          s.k.output(finish(s, scaled(s, s.k.matmul(a, b), depth), batch.append(rows, columns)));
        });
  }

  @Test
  void multipliesOneRowBySeveralPanelsAtOnce() {
    check(
        10,
        "gemv",
        s -> {
          long out = s.oneOf(24, 192, 384, 400, 771);
          long in = 70_000 / out + s.between(0, 3);
          KernelBuilder product =
              s.k.linear(s.floats(Dims.of(1, in)), weights(s, Dims.of(out, in)), bias(s, out));
          s.k.output(finish(s, scaled(s, product, in), Dims.of(1, out)));
        });
  }

  @Test
  void attends() {
    check(
        30,
        "blocks",
        s -> {
          Dims heads = Dims.of(s.sizes(s.between(0, 2), 1, 2));
          long queries = s.between(1, s.oneOf(20, 140));
          long keys = s.between(1, s.oneOf(8, 60));
          long depth = s.between(1, 20);
          long width = s.between(1, queries > 20 ? 20 : 80);
          Dims scores = heads.append(queries, keys);
          Dims mask =
              Dims.generate(scores.rank(), axis -> s.chance(0.6) ? scores.get(axis) : 1)
                  .from(s.oneOf(0, 0, s.between(0, scores.rank())));
          KernelBuilder attention =
              s.attention(
                  s.floats(heads.append(queries, depth)),
                  s.floats(heads.append(keys, depth)),
                  s.floats(heads.append(keys, width)),
                  mask);
          s.k.output(finish(s, attention, heads.append(queries, width)));
        });
  }

  @Test
  void attendsAsADecoder() {
    check(40, "blocks", s -> s.k.output(s.decoderAttention()));
  }

  @Test
  void rotates() {
    check(16, "rows", s -> s.k.output(s.rotary()));
  }

  @Test
  void reducesInChunks() {
    check(
        24,
        List.of(Method.GENERATED),
        List.of("rows", "columns"),
        s -> {
          Dims shape = lopsided(s, s.between(1, 4), 40_000);
          int[] axes = IntStream.range(0, shape.rank()).filter(axis -> s.chance(0.5)).toArray();
          Reduce reduction = s.oneOf(Reduce.REDUCE_MEAN, Reduce.REDUCE_MAX, Reduce.REDUCE_MIN);
          s.k.output(s.k.reduce(reduction, s.floats(shape), axes).as("y"));
        });
  }

  @Test
  void normalisesRows() {
    check(
        16,
        "rows",
        s -> {
          long columns = s.between(1, s.oneOf(20, 150));
          Dims shape = lopsided(s, s.between(1, 3), 5000 / columns).append(columns);
          KernelBuilder kernel =
              switch (s.between(0, 2)) {
                case 0 -> s.k.softmax(s.floats(shape), s.oneOf(shape.rank() - 1, shape.rank() - 2));
                case 1 -> s.k.layerNorm(s.floats(shape), bias(s, columns), bias(s, columns), 0.01f);
                default -> s.k.rmsNorm(s.floats(shape), bias(s, columns), 0.01f);
              };
          s.k.output(finish(s, kernel, shape));
        });
  }

  @Test
  void passesOverBoxes() {
    check(
        24,
        "pass",
        s -> {
          Dims shape = lopsided(s, s.between(1, 8), s.oneOf(3000, 3000, 50_000));
          ElementType type = s.oneOf(F32, F32, I8, U8, I32);
          KernelBuilder kernel = s.k.cast(s.any(type, shape), F32);
          if (type != F32) {
            kernel.then(Binary.MUL, s.k.scalar(1f / 64));
          }
          Dims other = Dims.generate(shape.rank(), axis -> s.chance(0.5) ? shape.get(axis) : 1);
          s.k.output(kernel.then(Binary.SUB, s.floats(other)).as("floats"));
          ElementType bytes = s.oneOf(I8, U8);
          s.k.output(
              s.k.quantize(s.floats(shape), s.k.scalar(0.005f), s.any(bytes, other)).as("bytes"));
        });
  }

  private static Dims kernel(Script s, int rank) {
    return Dims.of(s.sizes(rank, 1, rank == 1 ? 16 : s.oneOf(3, 3, 5)));
  }

  /** Returns a shape of at most {@code elements}, most of them along one axis. */
  private static Dims lopsided(Script s, int rank, long elements) {
    Dims shape = Dims.filled(rank, 1);
    for (int axis : s.permutation(rank)) {
      int most = (int) Math.max(1, elements / shape.product());
      shape = shape.with(axis, s.between(1, Math.min(most, s.oneOf(3, 3, rank > 4 ? 3 : 70))));
    }
    int longest = s.between(0, rank - 1);
    int room = (int) Math.max(1, elements / shape.with(longest, 1).product());
    return shape.with(longest, s.between((room + 1) / 2, room));
  }
}
