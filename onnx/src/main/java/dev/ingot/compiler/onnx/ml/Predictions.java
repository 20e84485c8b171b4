package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.standard.ReductionOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;

/**
 * What the classifiers and regressors of {@code ai.onnx.ml} share, before and after their scores.
 */
final class Predictions {

  private Predictions() {}

  /** Returns the input as rows of floats or of doubles. A vector is one row. */
  static Node rows(NodeContext node, Emitter ir) {
    Node x = node.input(0, 1);
    node.check(x.type().rank() <= 2, "expects rows of features, but " + NodeContext.describe(x));
    return ir.floats(x.type().rank() == 1 ? ir.unsqueeze(x, 0) : x);
  }

  /** Returns numbers as a constant of the element type of {@code x}. */
  static Node like(Node x, double[] values, long... shape) {
    return Node.constant(Tensor.of(values, shape).cast(x.type().element()));
  }

  /** Multiplies rows by {@code outputs} rows of coefficients, and adds intercepts, if any. */
  static Node linear(
      NodeContext node,
      Emitter ir,
      Node x,
      int outputs,
      double[] coefficients,
      double[] intercepts) {
    node.check(
        outputs > 0 && coefficients.length > 0 && coefficients.length % outputs == 0,
        "cannot share %d coefficients among %d scores".formatted(coefficients.length, outputs));
    Node weights = like(x, coefficients, outputs, coefficients.length / outputs);
    return intercepts.length == 0
        ? ir.call(Matmul.LINEAR, x, weights)
        : ir.call(Matmul.LINEAR, x, weights, like(x, intercepts, intercepts.length));
  }

  /** Returns a regressor's result. */
  static Node values(NodeContext node, Emitter ir, Node scores) {
    return ir.cast(PostTransform.of(node).apply(ir, scores), ElementType.F32);
  }

  static Node classes(NodeContext node) {
    return Node.constant(
        ListAttributes.oneOf(
            node, "classlabels_strings", "classlabels_ints", "classlabels_int64s"));
  }

  /** Returns the first class with the highest of {@code merits} in each row. */
  static Node best(NodeContext node, Emitter ir, Node merits) {
    Node classes = classes(node);
    node.check(
        classes.type().size(0).equals(merits.type().size(1)),
        "has %s classes, but scores for %s"
            .formatted(classes.type().size(0), merits.type().size(1)));
    Node index = ir.call(ReductionOperators.argSort(1, Dim.ONE, true), merits);
    return ir.gather(classes, ir.squeeze(index, List.of(1)), 0);
  }

  /** Returns a classifier's labels and scores, given a score for each class. */
  static List<Node> classify(NodeContext node, Emitter ir, Node scores) {
    return List.of(best(node, ir, scores), values(node, ir, scores));
  }

  /**
   * Makes a score for each of two classes from that of the second.
   *
   * @param isProbability whether the two add up to 1, rather than to 0
   */
  static Node withComplement(Emitter ir, Node score, boolean isProbability) {
    Node first = ir.call(Binary.ADD, ir.call(Unary.NEG, score), isProbability ? 1 : 0);
    return ir.concat(List.of(first, score), 1);
  }
}
