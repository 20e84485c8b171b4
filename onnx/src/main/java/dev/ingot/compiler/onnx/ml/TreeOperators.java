package dev.ingot.compiler.onnx.ml;

import static dev.ingot.compiler.onnx.model.Domains.ML;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Ensemble.Aggregate;
import dev.ingot.ir.type.Dim;
import java.util.List;

/** The tree ensembles of {@code ai.onnx.ml}. */
public final class TreeOperators {
  /** In the order of ONNX's codes. */
  private enum AggregateFunction {
    AVERAGE,
    SUM,
    MIN,
    MAX
  }

  private static final String BRANCHES =
      "nodes_featureids nodes_modes nodes_truenodeids nodes_falsenodeids nodes_hitrates"
          + " nodes_missing_value_tracks_true post_transform";

  private static final String BY_IDS =
      "nodes_treeids nodes_nodeids nodes_values nodes_values_as_tensor nodes_hitrates_as_tensor"
          + " base_values base_values_as_tensor";

  public static final List<Operator> ALL =
      List.of(
          Operator.of(ML + "TreeEnsemble", TreeOperators::ensemble)
              .attributes(BRANCHES)
              .attributes("aggregate_function n_targets tree_roots leaf_targetids leaf_weights")
              .attributes("nodes_splits nodes_trueleafs nodes_falseleafs membership_values"),
          Operator.of(ML + "TreeEnsembleRegressor", TreeOperators::regressor)
              .attributes(BRANCHES)
              .attributes(BY_IDS)
              .attributes("aggregate_function n_targets target_treeids target_nodeids target_ids")
              .attributes("target_weights target_weights_as_tensor"),
          Operator.ofMany(ML + "TreeEnsembleClassifier", TreeOperators::classifier)
              .attributes(BRANCHES)
              .attributes(BY_IDS)
              .attributes("classlabels_int64s classlabels_strings class_treeids class_nodeids")
              .attributes("class_ids class_weights class_weights_as_tensor"));

  private TreeOperators() {}

  private static Node ensemble(NodeContext node, Emitter ir) {
    AggregateFunction function =
        node.choice(
            "aggregate_function",
            node.integer("aggregate_function", 1),
            AggregateFunction.values());
    PostTransform transform =
        node.choice("post_transform", node.integer("post_transform", 0), PostTransform.values());
    return transform.apply(ir, aggregate(node, ir, TreeAttributes.byPositions(node), function));
  }

  private static Node regressor(NodeContext node, Emitter ir) {
    AggregateFunction function = node.choice("aggregate_function", AggregateFunction.SUM);
    Node totals = aggregate(node, ir, TreeAttributes.byIds(node, "target"), function);
    return Predictions.values(
        node, ir, plus(node, ir, totals, ListAttributes.numbers(node, "base_values")));
  }

  private static Node aggregate(
      NodeContext node, Emitter ir, Forest forest, AggregateFunction function) {
    Aggregate how =
        switch (function) {
          case AVERAGE, SUM -> Aggregate.SUM;
          case MIN -> Aggregate.MIN;
          case MAX -> Aggregate.MAX;
        };
    Node totals = forest.aggregate(ir, Predictions.rows(node, ir), node.positive("n_targets"), how);
    return ir.call(Binary.DIV, totals, function == AggregateFunction.AVERAGE ? forest.size() : 1);
  }

  private static List<Node> classifier(NodeContext node, Emitter ir) {
    Forest forest = TreeAttributes.byIds(node, "class");
    Node x = Predictions.rows(node, ir);
    int classes = (int) Predictions.classes(node).type().size(0).value();
    double[] base = ListAttributes.numbers(node, "base_values");
    List<Integer> targets = forest.targets();
    if (classes != 2 || targets.size() > 1 || base.length > 1) {
      return Predictions.classify(node, ir, plus(node, ir, forest.votes(ir, x, classes), base));
    }
    // Converters give two classes a single score. It is the second's, whichever id it has.
    int target = targets.contains(1) ? 1 : 0;
    Node score = ir.slice(forest.votes(ir, x, target + 1), 1, Dim.of(target), Dim.ONE);
    score = plus(node, ir, score, base);
    PostTransform transform = PostTransform.of(node);
    boolean isProbability =
        transform == PostTransform.PROBIT
            || (transform == PostTransform.NONE
                && forest.weights().allMatch(weight -> weight >= 0));
    return Predictions.classify(node, ir, Predictions.withComplement(ir, score, isProbability));
  }

  private static Node plus(NodeContext node, Emitter ir, Node totals, double[] base) {
    Dim targets = totals.type().size(1);
    node.check(
        base.length <= 1 || targets.is(base.length),
        "has " + base.length + " base_values for " + targets + " targets");
    return base.length == 0 ? totals : ir.add(totals, Predictions.like(totals, base, base.length));
  }
}
