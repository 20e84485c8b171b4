package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.ml.TreeNode.Branch;
import dev.ingot.compiler.onnx.ml.TreeNode.Leaf;
import dev.ingot.ir.op.SplitTable;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.DoubleStream;

/**
 * Restates decision trees as a {@link SplitTable}, whose only test is {@code x <= threshold}. Each
 * of ONNX's tests cuts the line of numbers into intervals that pass and fail by turns, and becomes
 * a binary search for the interval. So a set of n categories takes about log 2n steps.
 */
final class SplitWriter {
  private record Split(int feature, double threshold, int low, int high, boolean missingIsLow) {}

  /**
   * Where a test leads.
   *
   * @param bounds the largest number of each interval but the last
   * @param even the child of the first interval and of every other one
   * @param missing the interval that NaN counts as
   */
  @SuppressWarnings("ArrayRecordComponent") // None is compared.
  private record Intervals(int feature, double[] bounds, int even, int odd, int missing) {}

  private final ElementType element;
  private final List<Integer> roots = new ArrayList<>();
  private final List<Split> splits = new ArrayList<>();
  private final List<Leaf> leaves = new ArrayList<>();

  /** Takes the type of the features. */
  SplitWriter(ElementType element) {
    this.element = element;
  }

  void add(DecisionTree tree) {
    int root = splits.size();
    roots.add(root);
    int last = tree.nodes().size() - 1;
    if (last == 0) {
      splits.add(new Split(0, 0, pending(0), pending(0), false));
    }
    boolean[] reached = new boolean[last + 1];
    reached[last] = true;
    int[] children = new int[last + 1];
    for (int i = last; i >= 0; i--) {
      if (reached[i] && tree.nodes().get(i) instanceof Branch given) {
        Branch branch = given.testsMembership() ? tree.withAlternatives(given) : given;
        reached[branch.yes()] = true;
        reached[branch.no()] = true;
        Intervals intervals = intervals(branch);
        children[i] = search(intervals, 0, intervals.bounds.length);
      } else if (reached[i]) {
        children[i] = SplitTable.leaf(leaves.size());
        leaves.add((Leaf) tree.nodes().get(i));
      }
    }
    IntUnaryOperator settled = child -> child < 0 ? children[pending(child)] : child;
    splits
        .subList(root, splits.size())
        .replaceAll(
            split ->
                new Split(
                    split.feature,
                    split.threshold,
                    settled.applyAsInt(split.low),
                    settled.applyAsInt(split.high),
                    split.missingIsLow));
  }

  /** Stands for a node of the tree that is not yet written. It is its own inverse. */
  private static int pending(int node) {
    return -1 - node;
  }

  private Intervals intervals(Branch test) {
    double[] bounds =
        switch (test.mode()) {
          case BRANCH_LEQ, BRANCH_GT -> new double[] {atMost(test.values().get(0))};
          case BRANCH_LT, BRANCH_GTE -> new double[] {below(test.values().get(0))};
          case BRANCH_EQ, BRANCH_NEQ, BRANCH_MEMBER -> around(test.values());
        };
    boolean firstPasses =
        switch (test.mode()) {
          case BRANCH_LEQ, BRANCH_LT, BRANCH_NEQ -> true;
          // No number is above NaN, and none is up to it either.
          case BRANCH_GT, BRANCH_GTE -> test.values().get(0).isNaN();
          case BRANCH_EQ, BRANCH_MEMBER -> false;
        };
    boolean missingPasses = test.missingPasses() || test.mode() == TreeNode.Mode.BRANCH_NEQ;
    return new Intervals(
        test.feature(),
        bounds,
        pending(firstPasses ? test.yes() : test.no()),
        pending(firstPasses ? test.no() : test.yes()),
        missingPasses == firstPasses ? 0 : 1);
  }

  /** Returns bounds that give each member an interval of its own, or an empty one to no members. */
  private double[] around(List<Double> members) {
    double[] bounds =
        members.stream()
            .mapToDouble(member -> member + 0.0)
            .filter(member -> !Double.isNaN(member))
            .sorted()
            .distinct()
            .flatMap(member -> DoubleStream.of(below(member), atMost(member)))
            .toArray();
    return bounds.length > 0 ? bounds : new double[] {0, 0};
  }

  /** Writes the splits that tell the intervals from {@code first} to {@code last} apart. */
  private int search(Intervals test, int first, int last) {
    if (first == last) {
      return first % 2 == 0 ? test.even : test.odd;
    }
    int at = splits.size();
    int middle = (first + last) / 2;
    splits.add(new Split(0, 0, 0, 0, false));
    int low = search(test, first, middle);
    int high = search(test, middle + 1, last);
    splits.set(at, new Split(test.feature, test.bounds[middle], low, high, test.missing <= middle));
    return at;
  }

  /** Returns the largest feature that is not above {@code value}. */
  private double atMost(double value) {
    float near = (float) value;
    return element == ElementType.F64 ? value : near > value ? Math.nextDown(near) : near;
  }

  /** Returns the largest feature under {@code value}, or NaN if there is none. */
  private double below(double value) {
    return value == Double.NEGATIVE_INFINITY ? Double.NaN : atMost(Math.nextDown(value));
  }

  int splitCount() {
    return splits.size();
  }

  /** Returns the leaves in the order of their numbers. */
  List<Leaf> leaves() {
    return leaves;
  }

  Tensor roots(int groups) {
    int[] values = roots.stream().mapToInt(Integer::intValue).toArray();
    return Tensor.of(values, groups, values.length / groups);
  }

  Tensor splits() {
    int[] values = new int[splits.size() * SplitTable.COLUMNS];
    for (int i = 0, at = 0; i < splits.size(); i++, at += SplitTable.COLUMNS) {
      Split split = splits.get(i);
      values[at + SplitTable.FEATURE] = split.feature;
      values[at + SplitTable.LOW] = split.low;
      values[at + SplitTable.HIGH] = split.high;
      values[at + SplitTable.MISSING_IS_LOW] = split.missingIsLow ? 1 : 0;
    }
    return Tensor.of(values, splits.size(), SplitTable.COLUMNS);
  }

  Tensor thresholds() {
    double[] values = splits.stream().mapToDouble(Split::threshold).toArray();
    return Tensor.of(values, values.length).cast(element);
  }
}
