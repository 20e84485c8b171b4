package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.ml.TreeNode.Branch;
import dev.ingot.compiler.onnx.ml.TreeNode.Leaf;
import dev.ingot.compiler.onnx.ml.TreeNode.Mode;
import dev.ingot.compiler.onnx.model.ErrorLocation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PrimitiveIterator;

/** Reads the two ways in which ONNX spreads a forest over parallel lists. */
final class TreeAttributes {
  private record Id(long tree, long node) {}

  private TreeAttributes() {}

  /**
   * Reads the lists of TreeEnsembleRegressor and TreeEnsembleClassifier, where a node has an id
   * within its tree, and a tree starts with its root.
   *
   * @param prefix what the names of the leaves' lists start with
   */
  static Forest byIds(NodeContext node, String prefix) {
    List<String> modes = node.texts("nodes_modes").orElse(List.of());
    ListAttributes branches = new ListAttributes(node, "nodes_modes", modes.size());
    int[] trees = branches.integers("nodes_treeids");
    int[] ids = branches.integers("nodes_nodeids");
    Map<Id, Integer> positions = new HashMap<>();
    Map<Integer, Integer> roots = new LinkedHashMap<>();
    for (int i = 0; i < ids.length; i++) {
      if (positions.put(new Id(trees[i], ids[i]), i) != null) {
        throw node.invalid("has node " + ids[i] + " of tree " + trees[i] + " twice");
      }
      roots.putIfAbsent(trees[i], i);
    }
    int[] features = branches.integers("nodes_featureids");
    double[] values = branches.numbers("nodes_values");
    int[] yes = branches.integers("nodes_truenodeids");
    int[] no = branches.integers("nodes_falsenodeids");
    int[] missing = branches.integersOrZeros("nodes_missing_value_tracks_true");
    Map<Integer, Map<Integer, Double>> weights = weights(node, prefix, positions);
    List<TreeNode> nodes = new ArrayList<>();
    for (int i = 0; i < ids.length; i++) {
      nodes.add(
          modes.get(i).equals("LEAF")
              ? new Leaf(Map.copyOf(weights.getOrDefault(i, Map.of())))
              : new Branch(
                  features[i],
                  mode(node, modes.get(i)),
                  List.of(values[i]),
                  missing[i] != 0,
                  position(node, positions, new Id(trees[i], yes[i])),
                  position(node, positions, new Id(trees[i], no[i]))));
    }
    return new Forest(node, nodes, List.copyOf(roots.values()));
  }

  /** Returns the weights of each leaf, by its position. */
  private static Map<Integer, Map<Integer, Double>> weights(
      NodeContext node, String prefix, Map<Id, Integer> positions) {
    double[] weights = ListAttributes.numbers(node, prefix + "_weights");
    ListAttributes leaves = new ListAttributes(node, prefix + "_weights", weights.length);
    int[] trees = leaves.integers(prefix + "_treeids");
    int[] ids = leaves.integers(prefix + "_nodeids");
    int[] targets = leaves.integers(prefix + "_ids");
    Map<Integer, Map<Integer, Double>> byLeaf = new HashMap<>();
    for (int i = 0; i < weights.length; i++) {
      byLeaf
          .computeIfAbsent(
              position(node, positions, new Id(trees[i], ids[i])), any -> new HashMap<>(2))
          .merge(targets[i], weights[i], Double::sum);
    }
    return byLeaf;
  }

  private static int position(NodeContext node, Map<Id, Integer> positions, Id id) {
    Integer position = positions.get(id);
    if (position == null) {
      throw node.invalid("refers to node " + id.node + " of tree " + id.tree + ", but lacks it");
    }
    return position;
  }

  private static Mode mode(NodeContext node, String name) {
    for (Mode mode : Mode.values()) {
      if (mode != Mode.BRANCH_MEMBER && mode.name().equals(name)) {
        return mode;
      }
    }
    throw node.invalid("has no " + ErrorLocation.of("mode", name));
  }

  /** Reads the lists of TreeEnsemble, where branches and leaves are known by their positions. */
  static Forest byPositions(NodeContext node) {
    double[] modes = ListAttributes.numbers(node, "nodes_modes");
    double[] weights = ListAttributes.numbers(node, "leaf_weights");
    ListAttributes branches = new ListAttributes(node, "nodes_modes", modes.length);
    int[] features = branches.integers("nodes_featureids");
    double[] thresholds = branches.numbers("nodes_splits");
    int[] missing = branches.integersOrZeros("nodes_missing_value_tracks_true");
    int[] yes = children(node, branches, "nodes_true", weights.length);
    int[] no = children(node, branches, "nodes_false", weights.length);
    PrimitiveIterator.OfDouble members =
        Arrays.stream(ListAttributes.numbers(node, "membership_values")).iterator();
    List<TreeNode> nodes = new ArrayList<>();
    for (int i = 0; i < modes.length; i++) {
      Mode mode = node.choice("nodes_modes", (int) modes[i], Mode.values());
      List<Double> values =
          mode == Mode.BRANCH_MEMBER ? nextSet(node, members) : List.of(thresholds[i]);
      nodes.add(new Branch(features[i], mode, values, missing[i] != 0, yes[i], no[i]));
    }
    int[] targets =
        new ListAttributes(node, "leaf_weights", weights.length).integers("leaf_targetids");
    for (int i = 0; i < weights.length; i++) {
      nodes.add(new Leaf(Map.of(targets[i], weights[i])));
    }
    List<Long> roots = node.integers("tree_roots").orElse(List.of());
    node.check(
        roots.stream().allMatch(root -> root >= 0 && root < modes.length),
        "expects tree_roots to be among its " + modes.length + " branches");
    return new Forest(node, nodes, roots.stream().map(Long::intValue).toList());
  }

  /** Returns positions in a list that has the leaves after the branches. */
  private static int[] children(
      NodeContext node, ListAttributes branches, String side, int leaves) {
    int[] ids = branches.integers(side + "nodeids");
    int[] isLeaf = branches.integers(side + "leafs");
    for (int i = 0; i < ids.length; i++) {
      if (ids[i] < 0 || ids[i] >= (isLeaf[i] != 0 ? leaves : ids.length)) {
        throw node.invalid("refers to " + ids[i] + " in " + side + "nodeids, but lacks it");
      }
      ids[i] += isLeaf[i] != 0 ? ids.length : 0;
    }
    return ids;
  }

  /** A NaN ends each set, though the last may go without. */
  private static List<Double> nextSet(NodeContext node, PrimitiveIterator.OfDouble members) {
    node.check(members.hasNext(), "has fewer sets in membership_values than its branches test");
    List<Double> set = new ArrayList<>();
    while (members.hasNext()) {
      double member = members.nextDouble();
      if (Double.isNaN(member)) {
        break;
      }
      set.add(member);
    }
    return set;
  }
}
