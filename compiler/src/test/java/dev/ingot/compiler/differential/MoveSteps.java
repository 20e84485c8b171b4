package dev.ingot.compiler.differential;

import static dev.ingot.compiler.differential.Draft.MAX_ELEMENTS;

import dev.ingot.compiler.differential.Draft.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Steps that move elements of any type. Each returns its operand if it does not suit it. */
final class MoveSteps {
  private MoveSteps() {}

  static Value any(Draft d, Value x) {
    return switch (d.between(0, 8)) {
      case 0, 1 -> concat(d, x, d.between(0, x.rank() - 1));
      case 2 -> recombine(d, x);
      case 3 -> slice(d, x);
      case 4, 5 -> transpose(d, x);
      case 6 -> pad(d, x);
      case 7 -> gather(d, x);
      default -> tile(d, x);
    };
  }

  /** Joins {@code x} with new parts, most of width 1, and often to a round width. */
  static Value concat(Draft d, Value x, int axis) {
    long width = d.oneIn(2) ? (x.size(axis) / 4 + d.between(1, 2)) * 4 : x.size(axis) + 2;
    if (Draft.product(x.shapeWith(axis, width)) > MAX_ELEMENTS) {
      return x;
    }
    List<Value> parts = new ArrayList<>(List.of(x));
    for (long left = width - x.size(axis); left > 0; ) {
      long part = d.oneIn(3) ? d.between(1, left) : 1;
      long[] shape = x.shapeWith(axis, part);
      parts.add(
          d.between(0, parts.size()),
          d.oneIn(6) ? d.constant(x.type(), shape) : d.input(x.type(), shape));
      left -= part;
    }
    return d.moved(x.shapeWith(axis, width), "Concat", parts, "axis", axis);
  }

  /** Takes a short axis apart, works on each part and joins them, as for the corners of boxes. */
  static Value recombine(Draft d, Value x) {
    int axis = d.oneIn(3) ? d.between(0, x.rank() - 1) : x.rank() - 1;
    if (x.size(axis) > 8) {
      return x;
    }
    List<Value> parts = new ArrayList<>();
    for (int i = 0; i < x.size(axis); i++) {
      Value part = slice(d, x, axis, d.between(0, x.size(axis) - 1), 1, 1);
      parts.add(d.oneIn(4) ? part : ArithmeticSteps.pointwise(d, part));
    }
    return d.moved(x.shape(), "Concat", parts, "axis", axis);
  }

  static Value transpose(Draft d, Value x) {
    List<Integer> order = new ArrayList<>();
    IntStream.range(0, x.rank()).forEach(axis -> order.add(d.between(0, axis), axis));
    return transpose(d, x, order);
  }

  static Value transpose(Draft d, Value x, List<Integer> order) {
    long[] shape = order.stream().mapToLong(x::size).toArray();
    return d.moved(shape, "Transpose", List.of(x), "perm", order);
  }

  static Value slice(Draft d, Value x, int axis, long start, long count, long step) {
    long end = start + count * step;
    return d.moved(
        x.shapeWith(axis, count),
        "Slice",
        List.of(
            x,
            d.integers(start),
            d.integers(end < 0 ? Long.MIN_VALUE : end),
            d.integers(axis),
            d.integers(step)));
  }

  private static Value slice(Draft d, Value x) {
    int axis = d.between(0, x.rank() - 1);
    long step = d.oneOf(1, 1, 1, 2, 3, -1);
    long skipped = d.between(0, Math.min(3, x.size(axis) - 1));
    long count = d.oneIn(3) ? 1 : (x.size(axis) - skipped - 1) / Math.abs(step) + 1;
    return slice(d, x, axis, step > 0 ? skipped : x.size(axis) - 1 - skipped, count, step);
  }

  private static Value pad(Draft d, Value x) {
    String mode = d.oneOf("constant", "constant", "edge", "reflect");
    long[] pads = new long[2 * x.rank()];
    long[] shape = x.shape();
    for (int times = d.between(1, 3); times > 0; times--) {
      int side = d.between(0, pads.length - 1);
      long most = mode.equals("reflect") ? Math.min(3, x.size(side % x.rank()) - 1) : 3;
      pads[side] = d.between(0, most);
    }
    Arrays.setAll(shape, axis -> x.size(axis) + pads[axis] + pads[axis + x.rank()]);
    return Draft.product(shape) > MAX_ELEMENTS
        ? x
        : d.moved(
            shape,
            "Pad",
            List.of(x, d.integers(pads), d.scalar(x.type(), d.between(0, 2))),
            "mode",
            mode);
  }

  private static Value gather(Draft d, Value x) {
    int axis = d.between(0, x.rank() - 1);
    long count = d.between(1, x.size(axis));
    long[] indices =
        LongStream.range(0, count).map(i -> d.between(-x.size(axis), x.size(axis) - 1)).toArray();
    return d.moved(
        x.shapeWith(axis, count), "Gather", List.of(x, d.integers(indices)), "axis", axis);
  }

  private static Value tile(Draft d, Value x) {
    int axis = d.between(0, x.rank() - 1);
    int times = d.between(2, 4);
    long[] repeats = IntStream.range(0, x.rank()).mapToLong(i -> i == axis ? times : 1).toArray();
    return x.count() * times > MAX_ELEMENTS
        ? x
        : d.moved(x.shapeWith(axis, x.size(axis) * times), "Tile", List.of(x, d.integers(repeats)));
  }
}
