package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Operators that give the elements of a tensor another shape or order. */
final class LayoutOperators {
  /** Whether the place in a block is the outer part of a channel's index, or the inner. */
  private enum BlockOrder {
    DCR,
    CRD
  }

  static final List<Operator> ALL =
      List.of(
          Operator.of("Reshape", LayoutOperators::reshape)
              .inputs(2)
              .constants(1)
              .attributes("allowzero shape"),
          Operator.of("Flatten", LayoutOperators::flatten).attributes("axis"),
          Operator.of("Squeeze", LayoutOperators::squeeze)
              .inputs(2)
              .constants(1)
              .attributes("axes"),
          Operator.of("Unsqueeze", LayoutOperators::unsqueeze)
              .inputs(2)
              .constants(1)
              .attributes("axes"),
          Operator.of("Transpose", LayoutOperators::transpose).attributes("perm"),
          Operator.of("Expand", LayoutOperators::expand).inputs(2).constants(1),
          Operator.of("Tile", LayoutOperators::tile).since(6).inputs(2).constants(1),
          Operator.of("DepthToSpace", LayoutOperators::depthToSpace).attributes("blocksize mode"),
          Operator.of("SpaceToDepth", LayoutOperators::spaceToDepth).attributes("blocksize"));

  private LayoutOperators() {}

  private static Node reshape(Use node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> shape =
        new ArrayList<>(node.sizes("shape", 1).orElseThrow(() -> node.invalid("needs a shape")));
    for (int axis = 0; axis < shape.size(); axis++) {
      if (shape.get(axis).is(0) && !node.flag("allowzero", false)) {
        node.check(axis < x.type().rank(), "copies axis " + axis + ", but " + Use.describe(x));
        shape.set(axis, x.type().size(axis));
      }
    }
    return ir.reshape(x, shape);
  }

  private static Node flatten(Use node, Emitter ir) {
    List<Dim> shape = node.input(0).type().shape();
    int axis = node.integer("axis", 1) == shape.size() ? shape.size() : node.axis(1);
    return ir.reshape(
        node.input(0),
        List.of(Dim.product(shape.subList(0, axis)), Dim.product(Lists.from(shape, axis))));
  }

  private static Node squeeze(Use node, Emitter ir) {
    Node x = node.input(0);
    List<Integer> axes =
        node.axes(1, x.type().rank())
            .filter(given -> !given.isEmpty())
            .orElseGet(() -> axesOfSizeOne(node, ir, x.type()));
    for (int axis : axes) {
      Dim size = x.type().size(axis);
      node.check(
          size.is(1) || !size.isConstant(),
          "cannot remove axis " + axis + ", as " + Use.describe(x));
    }
    return ir.squeeze(x, axes);
  }

  /** The rank of the result must not hang on whether a symbol happens to be 1. */
  private static List<Integer> axesOfSizeOne(Use node, Emitter ir, TensorType type) {
    List<Dim> open =
        type.shape().stream()
            .filter(size -> !size.isConstant() && !ir.algebra().isAtLeast(size, Dim.of(2)))
            .toList();
    if (!open.isEmpty()) {
      throw node.needsFixed("without axes, of a size that may or may not be 1,", open);
    }
    return IntStream.range(0, type.rank()).filter(axis -> type.size(axis).is(1)).boxed().toList();
  }

  private static Node unsqueeze(Use node, Emitter ir) {
    List<Dim> shape = new ArrayList<>(node.input(0).type().shape());
    List<Long> axes = node.integers("axes", 1).orElseThrow(() -> node.invalid("needs axes"));
    node.axes(axes, shape.size() + axes.size()).stream()
        .sorted()
        .forEachOrdered(axis -> shape.add(axis, Dim.ONE));
    return ir.reshape(node.input(0), shape);
  }

  private static Node transpose(Use node, Emitter ir) {
    int rank = node.input(0).type().rank();
    List<Integer> perm =
        node.integers("perm")
            .map(given -> node.axes(given, rank))
            .orElseGet(() -> IntStream.range(0, rank).mapToObj(axis -> rank - 1 - axis).toList());
    return ir.transpose(node.input(0), perm);
  }

  /**
   * The IR stretches only the number 1, but here the size of an input's axis may turn out to be 1
   * too. Such an axis is repeated as often as that takes: all the way if it is 1, and else once.
   */
  private static Node expand(Use node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> shape = new ArrayList<>(node.sizes(1));
    for (int back = 1; back <= Math.min(shape.size(), x.type().rank()); back++) {
      Dim size = x.type().size(-back);
      Dim target = shape.get(shape.size() - back);
      if (size.symbolName().isPresent() && !target.is(1) && !target.equals(size)) {
        Dim isOne = size.min(Dim.of(2).minus(size).max(Dim.ZERO));
        x = ir.repeatAll(x, x.type().rank() - back, target.plus(-1).times(isOne).plus(1), target);
      } else if (size.isConstant() && !size.is(1) && !target.isConstant()) {
        shape.set(shape.size() - back, size);
      }
    }
    return ir.expand(x, shape);
  }

  private static Node tile(Use node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> repeats = node.sizes(1);
    node.check(
        repeats.size() == x.type().rank(),
        "expects a count for each axis, but has " + repeats + " and " + Use.describe(x));
    for (int axis = 0; axis < repeats.size(); axis++) {
      Dim size = x.type().size(axis).times(repeats.get(axis));
      x =
          x.type().size(axis).is(1)
              ? ir.expand(x, x.type().withSize(axis, size).shape())
              : ir.repeatAll(x, axis, repeats.get(axis), size);
    }
    return x;
  }

  private static Node depthToSpace(Use node, Emitter ir) {
    Node x = images(node);
    Dim block = Dim.of(node.positive("blocksize"));
    Dim channels = x.type().size(1).floorDiv(block.times(block));
    Node spread =
        node.choice("mode", BlockOrder.DCR) == BlockOrder.DCR
            ? ir.transpose(
                ir.reshape(x, 1, 2, List.of(block, block, channels)), List.of(0, 3, 4, 1, 5, 2))
            : ir.transpose(
                ir.reshape(x, 1, 2, List.of(channels, block, block)), List.of(0, 1, 4, 2, 5, 3));
    return ir.reshape(
        spread, 2, 6, List.of(x.type().size(2).times(block), x.type().size(3).times(block)));
  }

  private static Node spaceToDepth(Use node, Emitter ir) {
    Node x = images(node);
    Dim block = Dim.of(node.positive("blocksize"));
    Dim rows = x.type().size(2).floorDiv(block);
    Dim columns = x.type().size(3).floorDiv(block);
    Node blocks = ir.reshape(x, 2, 4, List.of(rows, block, columns, block));
    Dim channels = x.type().size(1).times(block).times(block);
    return ir.reshape(ir.transpose(blocks, List.of(0, 3, 5, 1, 2, 4)), 1, 4, List.of(channels));
  }

  private static Node images(Use node) {
    Node x = node.input(0);
    node.check(x.type().rank() == 4, "expects rank 4, but " + Use.describe(x));
    return x;
  }
}
