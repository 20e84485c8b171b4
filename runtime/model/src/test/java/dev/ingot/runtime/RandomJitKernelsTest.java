package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * JIT kernels at sizes that have tiles, tails, panels, slabs and several tasks, on each instruction
 * set and for random thread counts and caches.
 */
class RandomJitKernelsTest {
  private static final OpCall REPEATING =
      ProgramBuilder.resizing(Resize.Interpolation.NEAREST, Resize.Coordinates.ASYMMETRIC)
          .with(Resize.ROUNDING, Resize.Rounding.FLOOR);

  private static final int[] THREADS = {1, 1, 2, 2, 3, 3, 7, 64};

  /** Checks a family of programs, and that it reaches all of {@code algorithms}. */
  static void check(
      int count, List<Method> methods, List<String> algorithms, Consumer<Script> body) {
    Set<String> reached = new HashSet<>();
    for (long seed : Script.seeds(count)) {
      Random random = new Random(~seed * 0x9e3779b97f4a7c15L);
      List<Machine> machines = new ArrayList<>();
      for (Method method : methods) {
        int threads = THREADS[random.nextInt(THREADS.length)];
        machines.addAll(Machine.each(threads, 4096L << random.nextInt(8), method));
      }
      for (Run run : Script.check(seed, machines, body)) {
        run.steps().forEach(step -> reached.add(step.implementation().replaceAll(":ingot_.*", "")));
      }
    }
    assertThat(reached).containsAll(algorithms);
  }

  static void check(int count, String algorithm, Consumer<Script> body) {
    check(count, List.of(Method.GENERATED), List.of(algorithm), body);
  }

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

  private static boolean suitsPooling(WindowGeometry window, Dims kernel) {
    return IntStream.range(0, 2 * window.rank())
        .allMatch(i -> window.pads().get(i) < window.extent(kernel, i % window.rank()));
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

  static Value convolved(Script s, Value x, Value w, WindowGeometry window, int groups) {
    Dims shape =
        Dims.of(x.size(0), w.size(0))
            .append(window.positions(x.shape().from(2), w.shape().from(2)));
    KernelBuilder conv = s.k.conv(x, w, bias(s, w.size(0)), window, groups);
    return finish(s, scaled(s, conv, w.shape().from(1).product()), shape);
  }

  /** Keeps a long sum near 1, which is what the absolute tolerance is made for. */
  static KernelBuilder scaled(Script s, KernelBuilder sum, long terms) {
    return terms < 40 ? sum : sum.then(Binary.MUL, s.k.scalar(2 / (float) Math.sqrt(terms)));
  }

  /** Ends a kernel with a chain, or in bytes, of which one may round the other way. */
  static Value finish(Script s, KernelBuilder kernel, Dims shape) {
    if (s.chance(0.85)) {
      return s.finish(kernel, shape);
    }
    ElementType type = s.oneOf(I8, U8);
    Value bytes =
        kernel.thenQuantize(s.k.scalar(0.01f), s.k.integers(type, 20).reshaped()).as(s.name());
    return s.k.cast(bytes, F32).then(Binary.MUL, s.k.scalar(9e-5f)).as(s.name());
  }

  static Value bias(Script s, long size) {
    return s.chance(0.6) ? s.floats(Dims.of(size)) : null;
  }

  /** Returns all of a weight, whose axes may be exchanged or reversed. */
  static Value weights(Script s, Dims shape) {
    int axis = s.between(0, shape.rank() - 1);
    int[] swapped = IntStream.range(0, shape.rank()).map(i -> i < 2 ? 1 - i : i).toArray();
    return switch (s.between(0, 5)) {
      case 0 ->
          s.weight(F32, shape.toArray()).sliced(axis, shape.get(axis) - 1, shape.get(axis), -1);
      case 1 ->
          s.weight(F32, shape.with(0, shape.get(1)).with(1, shape.get(0)).toArray())
              .transposed(swapped);
      default -> s.weight(F32, shape.toArray());
    };
  }

  private static Dims kernel(Script s, int rank) {
    return Dims.of(s.sizes(rank, 1, rank == 1 ? 16 : s.oneOf(3, 3, 5)));
  }

  static WindowGeometry window(Script s, int rank) {
    return WindowGeometry.of(rank)
        .strides(s.sizes(rank, 1, s.oneOf(1, 1, 2, 4)))
        .dilations(s.sizes(rank, 1, s.oneOf(1, 1, 2, rank == 1 ? 20 : 4)))
        .pads(s.sizes(2 * rank, 0, s.oneOf(0, 1, 2, rank == 1 ? 40 : 6)));
  }

  /** Returns the shape of images over which the window has at least one position. */
  static Dims source(Script s, long channels, WindowGeometry window, Dims kernel) {
    Dims pixels =
        Dims.generate(
            window.rank(),
            axis -> {
              long pads = window.padsBefore().get(axis) + window.padsAfter().get(axis);
              return Math.max(1, window.extent(kernel, axis) - pads)
                  + s.between(
                      0, s.oneOf(0, 4, window.rank() == 1 ? 150 : window.rank() == 2 ? 16 : 6));
            });
    return Dims.of(s.between(1, 2), channels).append(pixels);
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
