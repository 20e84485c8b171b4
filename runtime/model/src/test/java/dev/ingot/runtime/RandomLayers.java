package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.ir.op.Binary;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.ElementType;
import java.util.stream.IntStream;

/** Random windows, weights and post-ops for the layers of a {@link Script}. */
final class RandomLayers {
  private RandomLayers() {}

  static boolean suitsPooling(WindowGeometry window, Dims kernel) {
    return IntStream.range(0, 2 * window.rank())
        .allMatch(i -> window.pads().get(i) < window.extent(kernel, i % window.rank()));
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
}
