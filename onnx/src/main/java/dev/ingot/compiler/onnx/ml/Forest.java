package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.ml.TreeNode.Leaf;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Ensemble;
import dev.ingot.ir.op.Ensemble.Aggregate;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.SplitTable;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.limit.Limits;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

/** The trees of one of ONNX's ensembles, which become one {@code tree_ensemble}. */
final class Forest {
  private final NodeContext node;
  private final List<DecisionTree> trees = new ArrayList<>();

  /** Takes the nodes of all trees, and the position of each root among them. */
  Forest(NodeContext node, List<TreeNode> nodes, List<Integer> roots) {
    this.node = node;
    node.check(!roots.isEmpty(), "has no tree");
    long size = 0;
    for (int root : roots) {
      DecisionTree tree = DecisionTree.at(node, nodes, root);
      trees.add(tree);
      // Trees may share nodes, and each gets its own copy.
      size += tree.nodes().size();
      checkSize(size, nodes.size());
    }
  }

  int size() {
    return trees.size();
  }

  /** Returns the targets that any leaf has a weight for. */
  List<Integer> targets() {
    return trees.stream().flatMap(tree -> tree.targets().stream()).distinct().toList();
  }

  DoubleStream weights() {
    return trees.stream()
        .flatMap(DecisionTree::leaves)
        .flatMap(leaf -> leaf.weights().values().stream())
        .mapToDouble(Double::doubleValue);
  }

  /** Returns {@code [rows, targets]}. A target for which no leaf had a weight is 0. */
  Node aggregate(Emitter ir, Node x, int targets, Aggregate how) {
    Node totals = call(ir, x, targets, how, weight -> weight);
    if (how == Aggregate.SUM) {
      return totals;
    }
    Node unreached = ir.call(Binary.EQUAL, totals, how.neutral());
    return ir.call(Conversion.WHERE, unreached, ir.scalar(x.type().element(), 0), totals);
  }

  /**
   * Sums the votes of a classifier. A random forest gives each of its n trees a rounded 1 / n,
   * whose sum would break a tie by its order. So whole votes are counted, and then divided.
   */
  Node votes(Emitter ir, Node x, int targets) {
    double count = size();
    if (!weights().allMatch(weight -> weight >= 0 && weight * count < 1 + 1e-6)) {
      return aggregate(ir, x, targets, Aggregate.SUM);
    }
    DoubleUnaryOperator vote = weight -> (float) weight == (float) (1 / count) ? 1 : weight * count;
    return ir.call(Binary.DIV, call(ir, x, targets, Aggregate.SUM, vote), count);
  }

  private Node call(Emitter ir, Node x, int targets, Aggregate how, DoubleUnaryOperator weight) {
    for (int target : targets()) {
      node.check(
          target >= 0 && target < targets,
          "has a leaf for target " + target + ", but only " + targets + " targets");
    }
    long given = trees.stream().mapToLong(tree -> tree.nodes().size()).sum();
    checkSize(targets, given);
    List<List<DecisionTree>> groups = groups(targets);
    int longest = groups.stream().mapToInt(List::size).max().orElseThrow();
    checkSize((long) longest * groups.size(), given);
    SplitWriter writer = new SplitWriter(x.type().element());
    for (List<DecisionTree> group : groups) {
      for (int i = 0; i < longest; i++) {
        writer.add(i < group.size() ? group.get(i) : DecisionTree.EMPTY);
        checkSize(writer.splitCount(), given);
      }
    }
    int width = targets / groups.size();
    List<Leaf> all = writer.leaves();
    checkSize((long) all.size() * width, weights().count());
    Tensor leaves = Tensor.zeros(x.type().element(), all.size(), width);
    for (int i = 0; i < leaves.elementCount(); i++) {
      leaves.setDouble(i, how.neutral());
    }
    for (int i = 0; i < all.size(); i++) {
      for (var entry : all.get(i).weights().entrySet()) {
        leaves.setDouble(
            i * width + entry.getKey() % width, weight.applyAsDouble(entry.getValue()));
      }
    }
    Tensor roots = writer.roots(groups.size());
    Tensor splits = writer.splits();
    Dim features = x.type().size(1);
    SplitTable.check(
        roots, splits, features.isConstant() ? features.value() : Integer.MAX_VALUE, all.size());
    Node totals =
        ir.call(
            OpCall.of(Ensemble.TREE_ENSEMBLE).with(Ensemble.AGGREGATE, how),
            x,
            Node.constant(roots),
            Node.constant(splits),
            Node.constant(writer.thresholds()),
            Node.constant(leaves));
    return ir.flatten(totals, 1);
  }

  /** Makes a group for each target if each tree serves only one, and else one group of all. */
  private List<List<DecisionTree>> groups(int targets) {
    List<List<DecisionTree>> groups = new ArrayList<>();
    for (int i = 0; i < targets; i++) {
      groups.add(new ArrayList<>());
    }
    for (DecisionTree tree : trees) {
      List<Integer> own = tree.targets();
      if (own.size() > 1) {
        return List.of(trees);
      }
      groups.get(own.isEmpty() ? 0 : own.get(0)).add(tree);
    }
    return groups;
  }

  /** Keeps a small file from asking for huge tables. */
  private void checkSize(long size, long given) {
    if (size > Math.min(Limits.ONNX_TREE_ENTRIES + 32 * given, Limits.ELEMENTS / 4)) {
      throw node.unsupported("whose tables would be far larger than its file");
    }
  }
}
