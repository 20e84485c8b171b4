package dev.ingot.patterns.rule;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.List;
import java.util.Optional;

/** How views repeat the heads of an attention, and take their features apart. */
final class HeadLayout {
  private HeadLayout() {}

  /**
   * Returns the shape {@code [..., heads, rows, columns]} of what {@code reshape} repeats, if it
   * joins those heads with an axis after them that an {@code expand} has made.
   */
  static Optional<List<Dim>> unrepeated(Node reshape) {
    if (!reshape.is(Movement.RESHAPE) || !reshape.operand(0).is(Movement.EXPAND)) {
      return Optional.empty();
    }
    TensorType result = reshape.type();
    TensorType copies = reshape.operand(0).type();
    TensorType source = reshape.operand(0).operand(0).type();
    if (result.rank() < 3 || copies.rank() != result.rank() + 1) {
      return Optional.empty();
    }
    List<Dim> joined =
        Lists.concat(
            Lists.dropLast(copies.shape(), 4),
            List.of(copies.size(-4).times(copies.size(-3)), copies.size(-2), copies.size(-1)));
    return source.equals(copies.withSize(-3, Dim.ONE))
            && result.shape().equals(joined)
            && result.size(-3).isConstant()
        ? Optional.of(result.withSize(-3, copies.size(-4)).shape())
        : Optional.empty();
  }

  /** Tells whether two slices are the start of the last axis and the rest of it. */
  static boolean split(Node start, Node rest) {
    return takes(start, Dim.ZERO, 1) && takes(rest, start.type().size(-1), 1) && cover(start, rest);
  }

  /**
   * Tells whether two slices are the even and the odd elements of the last axis, and {@code pairs}
   * has one of each along a new last axis.
   */
  static boolean alternate(Node even, Node odd, Node pairs) {
    return takes(even, Dim.ZERO, 2)
        && takes(odd, Dim.ONE, 2)
        && cover(even, odd)
        && pairs.type().shape().equals(Lists.concat(odd.type().shape(), List.of(Dim.of(2))));
  }

  private static boolean cover(Node a, Node b) {
    return a.operand(0) == b.operand(0)
        && a.type().size(-1).plus(b.type().size(-1)).equals(a.operand(0).type().size(-1));
  }

  private static boolean takes(Node slice, Dim start, int step) {
    return slice.is(Movement.SLICE)
        && slice
            .plainCall()
            .filter(call -> call.get(Attributes.AXIS) == slice.type().rank() - 1)
            .filter(
                call -> call.get(Movement.START).equals(start) && call.get(Movement.STEP) == step)
            .isPresent();
  }
}
