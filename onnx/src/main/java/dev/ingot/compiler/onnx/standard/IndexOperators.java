package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/** Operators that pick or place elements by their indices. */
public final class IndexOperators {
  private enum Reduction {
    NONE,
    ADD,
    MUL,
    MAX,
    MIN
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.of("Gather", IndexOperators::gather).inputs(2).attributes("axis"),
          Operator.of("GatherElements", IndexOperators::gatherElements)
              .inputs(2)
              .attributes("axis"),
          Operator.of("GatherND", IndexOperators::gatherNd).inputs(2).attributes("batch_dims"),
          Operator.of("ScatterND", IndexOperators::scatterNd).inputs(3).attributes("reduction"),
          Operator.of("ScatterElements", IndexOperators::scatterElements)
              .inputs(3)
              .attributes("axis reduction"),
          Operator.of("ReverseSequence", IndexOperators::reverseSequence)
              .inputs(2)
              .attributes("batch_axis time_axis"),
          Operator.of("OneHot", IndexOperators::oneHot).inputs(3).attributes("axis"),
          Operator.of("Trilu", IndexOperators::trilu).inputs(2).attributes("upper"));

  private IndexOperators() {}

  /**
   * Returns {@code indices} in a way that makes a call refuse any outside 0 to {@code size - 1}.
   */
  static Node checked(Emitter ir, Node indices, Dim size) {
    // A gather counts a negative index from the end, so such an index is moved out of its reach.
    Node negative = ir.call(Binary.LESS, indices, 0);
    Node moved = ir.call(Conversion.WHERE, negative, ir.call(Binary.SUB, indices, size), indices);
    return ir.gather(ir.iota(size), moved, 0);
  }

  /** One known index is a view, as in {@code q, k, v = qkv[0], qkv[1], qkv[2]}. */
  private static Node gather(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node indices = node.input(1);
    int axis = node.axis(0);
    if (!indices.type().elementCount().is(1) || ir.known().constant(indices).isEmpty()) {
      return ir.gather(x, indices, axis);
    }
    Dim index = node.size(1);
    Dim start = index.value() < 0 ? index.plus(x.type().size(axis)) : index;
    node.check(
        !x.type().size(axis).isConstant()
            || (start.value() >= 0 && start.value() < x.type().size(axis).value()),
        "is given index " + index + " on axis " + axis + ", but " + NodeContext.describe(x));
    return ir.reshape(ir.slice(x, axis, start, Dim.ONE), axis, axis + 1, indices.type().shape());
  }

  private static Node gatherElements(NodeContext node, Emitter ir) {
    return ir.call(
        OpCall.of(Indexing.GATHER_ELEMENTS).with(Attributes.AXIS, node.axis(0)), node.inputs());
  }

  private static Node gatherNd(NodeContext node, Emitter ir) {
    return ir.call(
        OpCall.of(Indexing.GATHER_ND).with(Indexing.BATCH_AXES, node.integer("batch_dims", 0)),
        node.inputs());
  }

  private static Node scatterNd(NodeContext node, Emitter ir) {
    return ir.call(scatter(node), node.inputs());
  }

  /** Computes each update's full coordinates. */
  private static Node scatterElements(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node indices = node.input(1);
    int rank = x.type().rank();
    int indexed = node.axis(0);
    node.check(
        indices.type().rank() == rank && indices.type().element().isInteger(),
        "expects indices of rank " + rank + ", but " + NodeContext.describe(indices));
    List<Node> coordinates = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      Node coordinate =
          axis == indexed
              ? ir.cast(indices, ElementType.I64)
              : ir.along(ir.iota(indices.type().size(axis)), axis, rank);
      coordinates.add(ir.unsqueeze(ir.expand(coordinate, indices.type().shape()), rank));
    }
    return ir.call(scatter(node), x, ir.concat(coordinates, rank), node.input(2));
  }

  private static OpCall scatter(NodeContext node) {
    Reduction reduction = node.choice("reduction", Reduction.NONE);
    return OpCall.of(Indexing.SCATTER_ND)
        .with(
            Indexing.UPDATE,
            reduction == Reduction.NONE
                ? Indexing.Update.REPLACE
                : Indexing.Update.valueOf(reduction.name()));
  }

  /** From opset 11 on, a negative index counts from the end. */
  private static Node oneHot(NodeContext node, Emitter ir) {
    int rank = node.input(0).type().rank() + 1;
    int axis = node.axis(node.integer("axis", -1), rank);
    node.checkSingle(1);
    Dim depth = ir.computedSize(node.input(1));
    Node indices = ir.unsqueeze(ir.cast(node.input(0), ElementType.I64), axis);
    Node classes = ir.along(ir.iota(depth), axis, rank);
    Node hot = ir.call(Binary.EQUAL, indices, classes);
    if (node.opset() >= 11) {
      hot =
          ir.call(
              Binary.OR, hot, ir.call(Binary.EQUAL, indices, ir.call(Binary.SUB, classes, depth)));
    }
    Node values = ir.reshape(node.input(2), Dim.listOf(2));
    return ir.call(
        Conversion.WHERE,
        hot,
        ir.slice(values, 0, Dim.ONE, Dim.ONE),
        ir.slice(values, 0, Dim.ZERO, Dim.ONE));
  }

  private static Node reverseSequence(NodeContext node, Emitter ir) {
    Node x = node.input(0, 2);
    int time = node.integer("time_axis", 0);
    int batch = node.integer("batch_axis", 1);
    node.check(
        Math.min(time, batch) == 0 && Math.max(time, batch) == 1,
        "expects time_axis and batch_axis to be 0 and 1");
    Dim steps = x.type().size(time);
    Node lengths = ir.along(checked(ir, node.inputOfRank(1, 1), steps.plus(1)), batch, 2);
    Node step = ir.along(ir.iota(steps), time, 2);
    Node mirrored = ir.sub(ir.call(Binary.SUB, lengths, 1), step);
    Node source = ir.call(Conversion.WHERE, ir.call(Binary.LESS, step, lengths), mirrored, step);
    Node row = ir.along(ir.iota(x.type().size(batch)), batch, 2);
    Dim inner = x.type().size(1);
    Node flat =
        ir.add(ir.call(Binary.MUL, time == 0 ? source : row, inner), time == 0 ? row : source);
    Node lines = ir.reshape(x, 0, 2, List.of(x.type().size(0).times(inner)));
    return ir.gather(lines, ir.expand(flat, x.type().shape().subList(0, 2)), 0);
  }

  private static Node trilu(NodeContext node, Emitter ir) {
    Node x = node.input(0, 2);
    Node rows = ir.unsqueeze(ir.iota(x.type().size(-2)), 1);
    // No larger offset keeps anything else, and one near the largest integer would wrap.
    Node diagonal =
        node.optionalInput(1)
            .map(k -> ir.call(Binary.MIN, ir.reshape(k, List.of()), Integer.MAX_VALUE))
            .map(k -> ir.add(rows, k))
            .orElse(rows);
    Binary keeps = node.flag("upper", true) ? Binary.GREATER_OR_EQUAL : Binary.LESS_OR_EQUAL;
    return ir.keepWhere(ir.call(keeps, ir.iota(x.type().size(-1)), diagonal), x, 0);
  }
}
