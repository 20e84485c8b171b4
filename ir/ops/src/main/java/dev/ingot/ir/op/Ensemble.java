package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/** Ops that combine the predictions of many small models. */
public enum Ensemble implements Op {
  /**
   * {@code tree_ensemble(x, roots, splits, thresholds, leaves)} sends each row of {@code x} down
   * the decision trees that {@link SplitTable} describes. The leaves that it reaches are rows of
   * {@code leaves}, and are aggregated over each group of trees into {@code [rows, groups, width]}.
   * A random forest is one wide group, and boosting has a group of width 1 for each class.
   */
  TREE_ENSEMBLE {
    @Override
    public Signature signature() {
      return Signature.of(5, AGGREGATE);
    }

    @Override
    public TensorType infer(Inference in) {
      TensorType x = in.expectElement(0, ElementTypes.REALS);
      in.expectElement(1, List.of(ElementType.I32));
      in.expectElement(2, List.of(ElementType.I32));
      in.expectSameElement(0, 3);
      in.expectSameElement(0, 4);
      for (int matrix : List.of(0, 1, 2, 4)) {
        in.expectRank(matrix, 2, 2);
      }
      in.expectAtLeast(in.type(1).size(1), Dim.ONE, () -> "a tree, but " + in.operand(1));
      in.expectEqual(
          in.type(2).size(1),
          Dim.of(SplitTable.COLUMNS),
          () -> "splits of " + SplitTable.COLUMNS + " numbers, but " + in.operand(2));
      in.expectVector(3, in.type(2).size(0), "vector of thresholds");
      return x.withShape(List.of(x.size(0), in.type(1).size(0), in.type(4).size(1)));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      Tensor x = in.operand(0);
      Tensor leaves = in.operand(4);
      int features = (int) x.size(1);
      SplitTable table = SplitTable.check(in.operand(1), in.operand(2), features, leaves.size(0));
      int groups = (int) in.shape()[1];
      int trees = table.trees() / groups;
      double[] totals = new double[(int) leaves.size(1)];
      Tensor y = in.allocate();
      for (int run = 0; run < x.size(0) * groups; run++) {
        Arrays.fill(totals, in.get(AGGREGATE).neutral());
        for (int tree = 0; tree < trees; tree++) {
          int at = table.root(run % groups * trees + tree);
          while (at >= 0) {
            double value = x.getDouble(run / groups * features + table.feature(at));
            boolean low =
                Double.isNaN(value) ? table.missingIsLow(at) : value <= in.operand(3).getDouble(at);
            at = table.child(at, low);
          }
          for (int i = 0; i < totals.length; i++) {
            double weight = leaves.getDouble(SplitTable.leaf(at) * totals.length + i);
            totals[i] = in.get(AGGREGATE).apply(totals[i], weight);
          }
        }
        for (int i = 0; i < totals.length; i++) {
          y.setDouble(run * totals.length + i, totals[i]);
        }
      }
      return y;
    }
  },

  /**
   * {@code couple_pairs(r)} gives a probability for each of k classes, from {@code r[n, i, j]},
   * that of class i in a contest with j alone.
   */
  COUPLE_PAIRS {
    @Override
    public Signature signature() {
      return Signature.of(1);
    }

    @Override
    public TensorType infer(Inference in) {
      TensorType pairs = in.expectFloats();
      in.expectRank(0, 3, 3);
      Dim classes =
          in.expectEqual(pairs.size(1), pairs.size(2), () -> "squares, but " + in.operand(0));
      return pairs.withShape(List.of(pairs.size(0), classes));
    }

    @Override
    public Tensor evaluate(Evaluation in) {
      return PairwiseCoupling.evaluate(in);
    }
  };

  /** How the leaves of a group's trees are joined. */
  public enum Aggregate {
    SUM,
    MIN,
    MAX;

    /** Returns the value that changes no total. */
    public double neutral() {
      return switch (this) {
        case SUM -> 0;
        case MIN -> Double.POSITIVE_INFINITY;
        case MAX -> Double.NEGATIVE_INFINITY;
      };
    }

    public double apply(double total, double value) {
      return switch (this) {
        case SUM -> total + value;
        case MIN -> Math.min(total, value);
        case MAX -> Math.max(total, value);
      };
    }
  }

  public static final Attribute<Aggregate> AGGREGATE =
      Attribute.optional("aggregate", Codec.choice(Aggregate.class), Aggregate.SUM);
}
