package dev.ingot.compiler.onnx.ml;

import java.util.List;
import java.util.Map;

/** A node of a decision tree as ONNX states it. Children are positions in a list of nodes. */
sealed interface TreeNode {
  /** The comparisons of a feature with a branch's values, in the order of ONNX's codes. */
  enum Mode {
    BRANCH_LEQ,
    BRANCH_LT,
    BRANCH_GTE,
    BRANCH_GT,
    BRANCH_EQ,
    BRANCH_NEQ,
    BRANCH_MEMBER
  }

  /** A leaf, with its weight for each target that it adds to. */
  record Leaf(Map<Integer, Double> weights) implements TreeNode {}

  /**
   * A test of one feature.
   *
   * @param values a threshold, or the members of a set
   * @param missingPasses whether NaN goes to {@code yes}
   */
  record Branch(int feature, Mode mode, List<Double> values, boolean missingPasses, int yes, int no)
      implements TreeNode {
    Branch withChildren(int newYes, int newNo) {
      return new Branch(feature, mode, values, missingPasses, newYes, newNo);
    }

    boolean testsMembership() {
      return mode == Mode.BRANCH_EQ || mode == Mode.BRANCH_MEMBER;
    }
  }
}
