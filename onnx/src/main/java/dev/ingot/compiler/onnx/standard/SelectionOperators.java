package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Operators that select as many elements as their data says. Each counts them, and defines a
 * symbol.
 */
public final class SelectionOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of("NonZero", (node, ir) -> nonZero(ir, node.input(0))),
          Operator.of("Compress", SelectionOperators::compress).inputs(2).attributes("axis"),
          Operator.ofMany("Unique", SelectionOperators::unique).attributes("axis sorted"),
          Operator.of("NonMaxSuppression", SelectionOperators::suppress)
              .inputs(5)
              .attributes("center_point_box"));

  private SelectionOperators() {}

  /** A scalar counts as a vector of one element, as in ONNX Runtime. */
  private static Node nonZero(Emitter ir, Node x) {
    Node mask = ir.cast(x.type().rank() == 0 ? ir.flatten(x, 0) : x, ElementType.BOOL);
    return ir.call(
        OpCall.of(DataDependent.NONZERO).with(Attributes.SIZE, ir.computed().count(mask)), mask);
  }

  /** A condition may be shorter or longer than its axis. */
  private static Node compress(NodeContext node, Emitter ir) {
    Node x = node.has("axis") ? node.input(0) : ir.flatten(node.input(0), 0);
    int axis = node.has("axis") ? node.axis(0) : 0;
    Node condition = node.input(1);
    node.check(
        condition.type().rank() == 1,
        "expects a vector of conditions, but " + NodeContext.describe(condition));
    Dim length = ir.algebra().min(condition.type().size(0), x.type().size(axis));
    return ir.gather(x, ir.flatten(nonZero(ir, ir.slice(condition, 0, Dim.ZERO, length)), 0), axis);
  }

  /**
   * Gives the distinct slices, where each first occurs, which one each slice is, and their counts.
   */
  private static List<Node> unique(NodeContext node, Emitter ir) {
    // A plan knows strings only by numbers, which are not in their order.
    if (node.input(0).type().element() == ElementType.STRING) {
      throw node.unsupported("on strings");
    }
    Node x = node.has("axis") ? node.input(0) : ir.flatten(node.input(0), 0);
    int axis = node.has("axis") ? node.axis(0) : 0;

    Node ranks = ir.call(DataDependent.DENSE_RANK, ir.flatten(ir.moveAxis(x, axis, 0), 1));
    Node counted = ir.pad(ir.call(Binary.ADD, ranks, 1), 0, Dim.ONE, Dim.ZERO, 0);
    Dim distinct = ir.computedSize(ir.reduce(Reduce.REDUCE_MAX, counted, List.of(0)));
    Dim length = x.type().size(axis);
    Node ones = ir.expand(ir.scalar(ElementType.I64, 1), List.of(length));
    Node firsts = byRank(ir, ranks, distinct, length, Indexing.Update.MIN, ir.iota(length));
    Node counts = byRank(ir, ranks, distinct, Dim.ZERO, Indexing.Update.ADD, ones);
    if (!node.flag("sorted", true)) {
      OpCall sort = ReductionOperators.argSort(0, distinct, false);
      Node byOccurrence = ir.call(sort, firsts);
      firsts = ir.gather(firsts, byOccurrence, 0);
      counts = ir.gather(counts, byOccurrence, 0);
      ranks = ir.gather(ir.call(sort, byOccurrence), ranks, 0);
    }
    return List.of(ir.gather(x, firsts, axis), firsts, ranks, counts);
  }

  /** Combines the {@code values} of each rank, starting from {@code initial}. */
  private static Node byRank(
      Emitter ir, Node ranks, Dim distinct, Dim initial, Indexing.Update update, Node values) {
    return ir.call(
        OpCall.of(Indexing.SCATTER_ND).with(Indexing.UPDATE, update),
        ir.expand(ir.scalar(ElementType.I64, initial), List.of(distinct)),
        ir.unsqueeze(ranks, 1),
        values);
  }

  private static Node suppress(NodeContext node, Emitter ir) {
    Node scores = node.input(1, 3);
    List<Node> operands = new ArrayList<>(List.of(node.input(0), scores));
    operands.add(scalar(node, ir, 3).orElse(Node.literal(0)));
    scalar(node, ir, 4).ifPresent(operands::add);
    Node most = ir.call(Binary.MAX, scalar(node, ir, 2).orElse(ir.scalar(ElementType.I64, 0)), 0);
    Dim size = ir.computedSize(ir.call(Binary.MIN, most, Tensor.MAX_ELEMENTS));
    Node rows =
        ir.call(
            OpCall.of(DataDependent.NON_MAX_SUPPRESSION)
                .with(Attributes.SIZE, ir.algebra().min(size, scores.type().size(2)))
                .with(DataDependent.CENTERED, node.flag("center_point_box", false)),
            operands);
    Node isKept = ir.call(Binary.GREATER_OR_EQUAL, ir.slice(rows, 1, Dim.ZERO, Dim.ONE), 0);
    return ir.slice(rows, 0, Dim.ZERO, ir.computed().count(isKept));
  }

  private static Optional<Node> scalar(NodeContext node, Emitter ir, int input) {
    return node.optionalInput(input).map(value -> ir.reshape(value, List.of()));
  }
}
