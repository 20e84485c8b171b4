package dev.ingot.runtime.loops.ensemble;

import dev.ingot.ir.op.Ensemble.Aggregate;
import dev.ingot.ir.op.SplitTable;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;

/**
 * Walks decision trees one at a time, in doubles. Its operands are those of {@code tree_ensemble},
 * row-major, and its splits must have passed a {@link Check}.
 */
public record TreeLoop(Aggregate aggregate) implements Loop {
  /** Copies splits, if they are sound for the roots in its second operand. */
  public record Check(long features, long leaves) implements Loop {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      return () -> {
        Tensor splits = operands.get(0).toTensor();
        SplitTable.check(operands.get(1).toTensor(), splits, features, leaves);
        result.copyFrom(splits);
      };
    }
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements x = operands.get(0);
    Elements roots = operands.get(1);
    Elements leaves = operands.get(4);
    double[] row = new double[(int) x.size(1)];
    double[] totals = new double[(int) leaves.size(1)];
    return () -> {
      long source = x.layout().offset();
      long target = result.layout().offset();
      for (long left = x.size(0); left > 0; left--) {
        for (int i = 0; i < row.length; i++) {
          row[i] = x.getReal(source++);
        }
        long root = roots.layout().offset();
        for (long group = roots.size(0); group > 0; group--) {
          Arrays.fill(totals, aggregate.neutral());
          for (long tree = roots.size(1); tree > 0; tree--) {
            long leaf = walk(row, roots.getInt(root++), operands.get(2), operands.get(3));
            long first = leaves.layout().offset() + leaf * totals.length;
            for (int i = 0; i < totals.length; i++) {
              totals[i] = aggregate.apply(totals[i], leaves.getReal(first + i));
            }
          }
          for (double total : totals) {
            result.setReal(target++, total);
          }
        }
      }
    };
  }

  private static int walk(double[] row, int root, Elements splits, Elements thresholds) {
    long firstSplit = splits.layout().offset();
    long firstThreshold = thresholds.layout().offset();
    int at = root;
    while (at >= 0) {
      long split = firstSplit + (long) at * SplitTable.COLUMNS;
      double value = row[splits.getInt(split + SplitTable.FEATURE)];
      boolean low =
          value <= thresholds.getReal(firstThreshold + at)
              || (Double.isNaN(value) && splits.getInt(split + SplitTable.MISSING_IS_LOW) != 0);
      at = splits.getInt(split + (low ? SplitTable.LOW : SplitTable.HIGH));
    }
    return SplitTable.leaf(at);
  }
}
