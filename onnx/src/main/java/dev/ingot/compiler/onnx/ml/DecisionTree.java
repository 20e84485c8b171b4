package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.ml.TreeNode.Branch;
import dev.ingot.compiler.onnx.ml.TreeNode.Leaf;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/**
 * One decision tree, in which equal subtrees are one. Converters copy a subtree for each category
 * that leads to it, so this undoes their copies.
 *
 * @param nodes children come before their parents, so the root is last
 */
record DecisionTree(List<TreeNode> nodes) {
  /** The tree that adds to no target. */
  static final DecisionTree EMPTY = new DecisionTree(List.of(new Leaf(Map.of())));

  /** Collects what can be reached from {@code root}, among the nodes of a whole ensemble. */
  static DecisionTree at(NodeContext ensemble, List<TreeNode> all, int root) {
    List<TreeNode> nodes = new ArrayList<>();
    Map<TreeNode, Integer> positions = new HashMap<>();
    Map<Integer, Integer> finished = new HashMap<>();
    Set<Integer> entered = new HashSet<>(Set.of(root));
    Deque<Integer> path = new ArrayDeque<>(List.of(root));
    while (!path.isEmpty()) {
      TreeNode node = all.get(path.getFirst());
      if (node instanceof Branch branch) {
        Integer yes = finished.get(branch.yes());
        Integer no = finished.get(branch.no());
        if (yes == null || no == null) {
          int child = yes == null ? branch.yes() : branch.no();
          ensemble.check(entered.add(child), "has a tree whose branches form a cycle");
          path.push(child);
          continue;
        }
        node = branch.withChildren(yes, no);
      }
      if (positions.putIfAbsent(node, nodes.size()) == null) {
        nodes.add(node);
      }
      finished.put(path.pop(), Objects.requireNonNull(positions.get(node)));
    }
    return new DecisionTree(nodes);
  }

  Stream<Leaf> leaves() {
    return nodes.stream().filter(Leaf.class::isInstance).map(Leaf.class::cast);
  }

  /** Returns the targets that any leaf has a weight for. */
  List<Integer> targets() {
    return leaves().flatMap(leaf -> leaf.weights().keySet().stream()).distinct().toList();
  }

  /**
   * Joins a chain of tests for one category each, which share their subtree, into one for a set.
   */
  Branch withAlternatives(Branch first) {
    List<Double> members = new ArrayList<>(first.values());
    boolean missingPasses = first.missingPasses();
    int no = first.no();
    while (nodes.get(no) instanceof Branch next
        && next.testsMembership()
        && next.feature() == first.feature()
        && next.yes() == first.yes()) {
      members.addAll(next.values());
      missingPasses |= next.missingPasses();
      no = next.no();
    }
    return new Branch(
        first.feature(), TreeNode.Mode.BRANCH_MEMBER, members, missingPasses, first.yes(), no);
  }
}
