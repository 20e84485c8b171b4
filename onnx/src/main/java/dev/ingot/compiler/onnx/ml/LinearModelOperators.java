package dev.ingot.compiler.onnx.ml;

import static dev.ingot.compiler.onnx.ml.ListAttributes.numbers;
import static dev.ingot.compiler.onnx.model.Domains.ML;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import java.util.List;

/** The linear models of {@code ai.onnx.ml}. */
public final class LinearModelOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.of(ML + "LinearRegressor", LinearModelOperators::regressor)
              .attributes("coefficients intercepts post_transform targets"),
          // How the classes were trained, multi_class, makes no difference to a prediction.
          Operator.ofMany(ML + "LinearClassifier", LinearModelOperators::classifier)
              .attributes("coefficients intercepts post_transform multi_class")
              .attributes("classlabels_ints classlabels_strings"));

  private LinearModelOperators() {}

  private static Node scores(NodeContext node, Emitter ir, int count) {
    Node x = Predictions.rows(node, ir);
    return Predictions.linear(
        node, ir, x, count, numbers(node, "coefficients"), numbers(node, "intercepts"));
  }

  private static Node regressor(NodeContext node, Emitter ir) {
    return Predictions.values(node, ir, scores(node, ir, node.integer("targets", 1)));
  }

  private static List<Node> classifier(NodeContext node, Emitter ir) {
    int classes = (int) Predictions.classes(node).type().size(0).value();
    if (classes != 2 || numbers(node, "intercepts").length != 1) {
      return Predictions.classify(node, ir, scores(node, ir, classes));
    }
    Node score = scores(node, ir, 1);
    boolean addUpToOne = PostTransform.of(node) == PostTransform.NONE;
    return List.of(
        Predictions.best(node, ir, Predictions.withComplement(ir, score, false)),
        Predictions.values(node, ir, Predictions.withComplement(ir, score, addUpToOne)));
  }
}
