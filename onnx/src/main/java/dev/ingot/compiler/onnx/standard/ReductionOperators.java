package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** Operators that combine or order the elements along axes. */
public final class ReductionOperators {
  /** Reduces {@code x} over {@code axes}, and keeps them with size 1. */
  @FunctionalInterface
  private interface AxesReducer {
    Node apply(Emitter ir, Node x, List<Integer> axes);
  }

  public static final List<Operator> ALL =
      List.of(
          reduction("ReduceSum", ReductionOperators::sum),
          reduction("ReduceMean", (ir, x, axes) -> ir.reduce(Reduce.REDUCE_MEAN, x, axes)),
          reduction("ReduceMax", (ir, x, axes) -> ir.reduce(Reduce.REDUCE_MAX, x, axes)),
          reduction("ReduceMin", (ir, x, axes) -> ir.reduce(Reduce.REDUCE_MIN, x, axes)),
          reduction("ReduceProd", (ir, x, axes) -> ir.reduce(Reduce.REDUCE_PROD, x, axes)),
          reduction("ReduceSumSquare", (ir, x, axes) -> sum(ir, ir.mul(x, x), axes)),
          reduction("ReduceL1", ReductionOperators::l1),
          reduction("ReduceL2", inFloats(ReductionOperators::l2)),
          reduction(
              "ReduceLogSum", inFloats((ir, x, axes) -> ir.call(Unary.LOG, sum(ir, x, axes)))),
          reduction("ReduceLogSumExp", inFloats(ReductionOperators::logSumExp)),
          extremeIndex("ArgMax", true),
          extremeIndex("ArgMin", false),
          // Sorted results serve also where any order would do.
          Operator.ofMany("TopK", ReductionOperators::topK)
              .inputs(2)
              .attributes("axis k largest sorted"),
          cumulative("CumSum", Sequence.CUM_SUM, 0),
          cumulative("CumProd", Sequence.CUM_PROD, 1));

  private ReductionOperators() {}

  private static Operator reduction(String name, AxesReducer formula) {
    return Operator.of(name, (node, ir) -> reduce(node, ir, formula))
        .inputs(2)
        .constants(1)
        .attributes("axes keepdims noop_with_empty_axes");
  }

  private static Node reduce(NodeContext node, Emitter ir, AxesReducer formula) {
    Node x = node.input(0);
    List<Integer> axes =
        node.integers("axes", 1).orElse(List.of()).stream()
            .map(axis -> node.axis(axis, x.type().rank()))
            .toList();
    if (axes.isEmpty() && !node.flag("noop_with_empty_axes", false)) {
      axes = Emitter.axesFrom(x, 0);
    }
    Node reduced = formula.apply(ir, x, axes);
    return node.flag("keepdims", true) ? reduced : ir.squeeze(reduced, axes);
  }

  private static AxesReducer inFloats(AxesReducer formula) {
    return (ir, x, axes) -> ir.cast(formula.apply(ir, ir.floats(x), axes), x.type().element());
  }

  private static Node sum(Emitter ir, Node x, List<Integer> axes) {
    return ir.reduce(Reduce.REDUCE_SUM, x, axes);
  }

  public static Node l1(Emitter ir, Node x, List<Integer> axes) {
    return sum(ir, ir.call(Unary.ABS, x), axes);
  }

  public static Node l2(Emitter ir, Node x, List<Integer> axes) {
    return ir.call(Unary.SQRT, sum(ir, ir.mul(x, x), axes));
  }

  /** Shifts by the maximum against overflow, but by a finite one, since inf - inf is NaN. */
  private static Node logSumExp(Emitter ir, Node x, List<Integer> axes) {
    Node max = ir.reduce(Reduce.REDUCE_MAX, x, axes);
    Node shift =
        x.type().element() == ElementType.F64
            ? ir.call(Binary.MIN, ir.call(Binary.MAX, max, -Double.MAX_VALUE), Double.MAX_VALUE)
            : ir.call(Unary.CLIP.with(-Float.MAX_VALUE, Float.MAX_VALUE), max);
    return ir.add(ir.call(Unary.LOG, sum(ir, ir.call(Unary.EXP, ir.sub(x, shift)), axes)), shift);
  }

  private static Operator extremeIndex(String name, boolean largest) {
    return Operator.of(name, (node, ir) -> extremeIndex(node, ir, largest))
        .attributes("axis keepdims select_last_index");
  }

  /** A NaN wins either way, as in PyTorch. It sorts as the largest float, so ArgMin negates. */
  private static Node extremeIndex(NodeContext node, Emitter ir, boolean largest) {
    boolean negates = !largest && node.input(0).type().element().isFloat();
    Node x = negates ? ir.call(Unary.NEG, node.input(0)) : node.input(0);
    int axis = node.axis(0);
    OpCall first = argSort(axis, Dim.ONE, largest || negates);
    Node index =
        node.flag("select_last_index", false)
            ? ir.sub(
                ir.scalar(ElementType.I64, x.type().size(axis).plus(-1)),
                ir.call(first, ir.reverse(x, axis)))
            : ir.call(first, x);
    return node.flag("keepdims", true) ? index : ir.squeeze(index, List.of(axis));
  }

  private static List<Node> topK(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    int axis = node.axis(-1);
    Dim count = node.opset() < 10 ? Dim.of(node.integer("k")) : ir.computed().size(node, 1);
    Node indices = ir.call(argSort(axis, count, node.flag("largest", true)), x);
    OpCall gather = OpCall.of(Indexing.GATHER_ELEMENTS).with(Attributes.AXIS, axis);
    return List.of(ir.call(gather, x, indices), indices);
  }

  public static OpCall argSort(int axis, Dim count, boolean descending) {
    return OpCall.of(Sequence.ARG_SORT)
        .with(Attributes.AXIS, axis)
        .with(Attributes.SIZE, count)
        .with(Sequence.DESCENDING, descending);
  }

  private static Operator cumulative(String name, Sequence op, double neutral) {
    return Operator.of(name, (node, ir) -> accumulate(node, ir, op, neutral))
        .inputs(2)
        .constants(1)
        .attributes("exclusive reverse");
  }

  private static Node accumulate(NodeContext node, Emitter ir, Sequence op, double neutral) {
    Node x = node.input(0);
    int axis = node.axis((long) node.number(1), x.type().rank());
    boolean reverse = node.flag("reverse", false);
    Node terms = reverse ? ir.reverse(x, axis) : x;
    if (node.flag("exclusive", false)) {
      terms =
          ir.slice(
              ir.pad(terms, axis, Dim.ONE, Dim.ZERO, neutral), axis, Dim.ZERO, x.type().size(axis));
    }
    Node sums = ir.call(OpCall.of(op).with(Attributes.AXIS, axis), terms);
    return reverse ? ir.reverse(sums, axis) : sums;
  }
}
