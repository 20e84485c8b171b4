package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** Operators that give the elements of a tensor another shape or order. */
public final class LayoutOperators {
  /** Whether the place in a block is the outer part of a channel's index, or the inner. */
  private enum BlockOrder {
    DCR,
    CRD
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.of("Reshape", LayoutOperators::reshape).inputs(2).attributes("allowzero shape"),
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
          Operator.of("Expand", LayoutOperators::expand).inputs(2),
          Operator.of("Tile", LayoutOperators::tile).since(6).inputs(2),
          Operator.of("DepthToSpace", LayoutOperators::depthToSpace).attributes("blocksize mode"),
          Operator.of("SpaceToDepth", LayoutOperators::spaceToDepth).attributes("blocksize"));

  private LayoutOperators() {}

  private static Node reshape(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Node> entries =
        new ArrayList<>(
            ir.computed()
                .scalars(node, "shape", 1)
                .orElseThrow(() -> node.invalid("needs a shape")));
    Emitter.checkRank(entries.size());
    if (!node.flag("allowzero", false)) {
      for (int axis = 0; axis < entries.size(); axis++) {
        entries.set(axis, withZeroCopied(node, ir, axis, entries.get(axis)));
      }
    }
    List<Dim> shape = new ArrayList<>();
    for (Node entry : entries) {
      shape.add(
          ir.computed()
              .known(entry)
              .orElseGet(() -> ir.computedSize(withRest(ir, x, entries, entry))));
    }
    return ir.reshape(x, shape);
  }

  /** An entry of 0 stands for the operand's size on that axis. */
  private static Node withZeroCopied(NodeContext node, Emitter ir, int axis, Node entry) {
    Node x = node.input(0);
    Optional<Dim> known = ir.computed().known(entry);
    if (known.isPresent() ? !known.get().is(0) : axis >= x.type().rank()) {
      return entry;
    }
    node.check(axis < x.type().rank(), "copies axis " + axis + ", but " + NodeContext.describe(x));
    Node size = ir.scalar(ElementType.I64, x.type().size(axis));
    return known.isPresent()
        ? size
        : ir.call(Conversion.WHERE, ir.call(Binary.EQUAL, entry, 0), size, entry);
  }

  /** A computed entry of -1 stands for what the others leave of the operand's elements. */
  private static Node withRest(Emitter ir, Node x, List<Node> entries, Node entry) {
    Node product = ir.call(Unary.ABS, entries.stream().reduce(ir::mul).orElseThrow());
    Node count = ir.scalar(ElementType.I64, x.type().elementCount());
    Node rest = ir.div(count, ir.call(Binary.MAX, product, 1));
    return ir.call(Conversion.WHERE, ir.call(Binary.EQUAL, entry, -1), rest, entry);
  }

  private static Node flatten(NodeContext node, Emitter ir) {
    List<Dim> shape = node.input(0).type().shape();
    int axis = node.integer("axis", 1) == shape.size() ? shape.size() : node.axis(1);
    return ir.reshape(
        node.input(0),
        List.of(Dim.product(shape.subList(0, axis)), Dim.product(Lists.from(shape, axis))));
  }

  private static Node squeeze(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Integer> axes = node.axes(1, x.type().rank()).orElse(List.of());
    if (axes.isEmpty()) {
      return squeezeAll(ir, x);
    }
    for (int axis : axes) {
      Dim size = x.type().size(axis);
      node.check(
          size.is(1) || !size.isConstant(),
          "cannot remove axis " + axis + ", as " + NodeContext.describe(x));
    }
    return ir.squeeze(x, axes);
  }

  /** The rank of the result hangs on each size that may be 1, so one case is compiled. */
  private static Node squeezeAll(Emitter ir, Node x) {
    Node guarded = x;
    List<Integer> axes = new ArrayList<>();
    for (int axis = 0; axis < x.type().rank(); axis++) {
      Dim size = x.type().size(axis);
      boolean isOpen = !size.isConstant() && ir.algebra().mayBeOne(size);
      if (isOpen) {
        guarded = ir.rankCases().guarded(guarded, size, ir);
      }
      if (isOpen ? ir.rankCases().isOne(size) : size.is(1)) {
        axes.add(axis);
      }
    }
    return ir.squeeze(guarded, axes);
  }

  private static Node unsqueeze(NodeContext node, Emitter ir) {
    List<Dim> shape = new ArrayList<>(node.input(0).type().shape());
    List<Long> axes = node.integers("axes", 1).orElseThrow(() -> node.invalid("needs axes"));
    node.axes(axes, shape.size() + axes.size()).stream()
        .sorted()
        .forEachOrdered(axis -> shape.add(axis, Dim.ONE));
    return ir.reshape(node.input(0), shape);
  }

  private static Node transpose(NodeContext node, Emitter ir) {
    int rank = node.input(0).type().rank();
    List<Integer> perm =
        node.integers("perm")
            .map(given -> node.axes(given, rank))
            .orElseGet(() -> IntStream.range(0, rank).mapToObj(axis -> rank - 1 - axis).toList());
    return ir.transpose(node.input(0), perm);
  }

  /** The operand and the shape broadcast against each other, so a size of either may be 1. */
  private static Node expand(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> shape = new ArrayList<>(ir.computed().sizes(node, 1));
    for (int back = 1; back <= Math.min(shape.size(), x.type().rank()); back++) {
      int axis = shape.size() - back;
      shape.set(axis, ir.broadcasting().join(shape.get(axis), x.type().size(-back), ir));
    }
    return ir.expand(x, shape);
  }

  private static Node tile(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    List<Dim> repeats = ir.computed().sizes(node, 1);
    node.check(
        repeats.size() == x.type().rank(),
        "expects a count for each axis, but has " + repeats + " and " + NodeContext.describe(x));
    for (int axis = 0; axis < repeats.size(); axis++) {
      Dim size = x.type().size(axis).times(repeats.get(axis));
      x =
          x.type().size(axis).is(1)
              ? ir.expand(x, x.type().withSize(axis, size).shape())
              : ir.repeatAll(x, axis, repeats.get(axis), size);
    }
    return x;
  }

  private static Node depthToSpace(NodeContext node, Emitter ir) {
    Node x = node.inputOfRank(0, 4);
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

  private static Node spaceToDepth(NodeContext node, Emitter ir) {
    Node x = node.inputOfRank(0, 4);
    Dim block = Dim.of(node.positive("blocksize"));
    Dim rows = x.type().size(2).floorDiv(block);
    Dim columns = x.type().size(3).floorDiv(block);
    Node blocks = ir.reshape(x, 2, 4, List.of(rows, block, columns, block));
    Dim channels = x.type().size(1).times(block).times(block);
    return ir.reshape(ir.transpose(blocks, List.of(0, 3, 5, 1, 2, 4)), 1, 4, List.of(channels));
  }
}
