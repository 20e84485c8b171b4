package dev.ingot.ir.op;

import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;

/**
 * The shape of the trees of a {@code tree_ensemble}, checked so that every walk ends in a leaf.
 *
 * <p>A split is a row of four integers: a feature, the <em>low</em> child for values up to its
 * threshold, the <em>high</em> child for all others, and 1 if NaN goes to the low one. A child is a
 * later split of the same tree, or -1 - i for leaf i. A tree has the splits from its root up to the
 * next root, and several of them may share a child.
 */
public final class SplitTable {
  // The columns of a split.
  public static final int FEATURE = 0;
  public static final int LOW = 1;
  public static final int HIGH = 2;
  public static final int MISSING_IS_LOW = 3;
  public static final int COLUMNS = 4;

  private final Tensor roots;
  private final Tensor splits;

  private SplitTable(Tensor roots, Tensor splits) {
    this.roots = roots;
    this.splits = splits;
  }

  /**
   * Checks trees against the numbers of features and of leaves.
   *
   * @throws RefusedValueException if a walk could leave the tables, or never end
   */
  public static SplitTable check(Tensor roots, Tensor splits, long features, long leaves) {
    SplitTable table = new SplitTable(roots, splits);
    table.checkTrees(features, leaves);
    return table;
  }

  private void checkTrees(long features, long leaves) {
    for (int tree = 0; tree < trees(); tree++) {
      if ((tree == 0 && root(0) != 0) || root(tree) >= end(tree) || end(tree) > splits.size(0)) {
        throw new RefusedValueException(
            "the roots must rise from 0 and stay below %d, but tree %d has the splits from %d up to %d"
                .formatted(splits.size(0), tree, root(tree), end(tree)));
      }
      for (int split = root(tree); split < end(tree); split++) {
        if (feature(split) < 0 || feature(split) >= features) {
          throw new RefusedValueException(
              "tree %d reads feature %d, but a row has %d"
                  .formatted(tree, feature(split), features));
        }
        checkChild(tree, split, child(split, true), leaves);
        checkChild(tree, split, child(split, false), leaves);
      }
    }
  }

  private void checkChild(int tree, int split, int child, long leaves) {
    if (child < 0 ? leaf(child) >= leaves : (child <= split || child >= end(tree))) {
      throw new RefusedValueException(
          "split %d has the child %d, which is neither a later split of its tree nor one of %d leaves"
              .formatted(split, child, leaves));
    }
  }

  /** Turns a child that is a leaf into that leaf's number, and the number back into the child. */
  public static int leaf(int child) {
    return -1 - child;
  }

  /** Returns the number of trees in all groups. */
  public int trees() {
    return roots.elementCount();
  }

  public int root(int tree) {
    return (int) roots.getLong(tree);
  }

  /** Returns the split that follows the last one of a tree. */
  public int end(int tree) {
    return tree + 1 < trees() ? root(tree + 1) : (int) splits.size(0);
  }

  public int feature(int split) {
    return (int) splits.getLong(split * COLUMNS + FEATURE);
  }

  public int child(int split, boolean low) {
    return (int) splits.getLong(split * COLUMNS + (low ? LOW : HIGH));
  }

  public boolean missingIsLow(int split) {
    return splits.getLong(split * COLUMNS + MISSING_IS_LOW) != 0;
  }
}
