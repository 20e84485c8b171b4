package dev.ingot.runtime.loops.numeric;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.Arrays;
import java.util.List;

/**
 * Multiplies {@code f64} matrices, {@code [..., rows, depth]} by {@code [..., depth, columns]}, and
 * adds a bias if there is a third operand. All tensors are row-major, and leading axes broadcast.
 */
public record DoubleGemm() implements Loop {
  /** A panel of the second operand stays in the L2 cache while all rows meet it. */
  private static final int PANEL_DEPTH = 64;

  private static final int PANEL_COLUMNS = 256;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return new BoundGemm(result, operands)::run;
  }

  private static final class BoundGemm {
    private final Elements result;
    private final List<Elements> operands;
    private final long rows;
    private final long depth;
    private final long columns;
    private final double[][] panel;
    private final double[] factors = new double[PANEL_DEPTH];
    private final double[] sums = new double[PANEL_COLUMNS];

    BoundGemm(Elements result, List<Elements> operands) {
      this.result = result;
      this.operands = operands;
      depth = operands.get(0).layout().shape().fromEnd(1);
      columns = result.layout().shape().fromEnd(1);
      // All rows that meet the same matrix count as one batch.
      rows =
          operands.get(1).layout().rank() == 2
              ? result.layout().count() / columns
              : result.layout().shape().fromEnd(2);
      panel = new double[PANEL_DEPTH][(int) Math.min(PANEL_COLUMNS, columns)];
    }

    void run() {
      long matrices = result.layout().count() / (rows * columns);
      for (long matrix = 0; matrix < matrices; matrix++) {
        multiply(
            start(operands.get(0), matrix), start(operands.get(1), matrix), start(result, matrix));
      }
    }

    /** Returns where the matrix of {@code tensor} starts that belongs to one of the result. */
    private long start(Elements tensor, long matrix) {
      long index = tensor.layout().offset();
      int missing = result.layout().rank() - tensor.layout().rank();
      long rest = matrix;
      for (int axis = tensor.layout().rank() - 3; axis >= 0; axis--) {
        long size = result.size(axis + missing);
        index += tensor.size(axis) == 1 ? 0 : rest % size * tensor.stride(axis);
        rest /= size;
      }
      return index;
    }

    private void multiply(long x, long y, long product) {
      for (long column = 0; column < columns; column += PANEL_COLUMNS) {
        int width = (int) Math.min(PANEL_COLUMNS, columns - column);
        // A matmul of depth zero still gets its bias.
        for (long first = 0; first < Math.max(1, depth); first += PANEL_DEPTH) {
          int terms = (int) Math.min(PANEL_DEPTH, depth - first);
          for (int k = 0; k < terms; k++) {
            operands.get(1).readDoubles(y + (first + k) * columns + column, panel[k], width);
          }
          for (long row = 0; row < rows; row++) {
            long target = product + row * columns + column;
            if (first == 0) {
              startSums(column, width);
            } else {
              result.readDoubles(target, sums, width);
            }
            if (terms > 0) {
              operands.get(0).readDoubles(x + row * depth + first, factors, terms);
              addPanel(terms, width);
            }
            result.writeDoubles(target, sums, width);
          }
        }
      }
    }

    private void startSums(long column, int width) {
      if (operands.size() > 2) {
        operands.get(2).readDoubles(operands.get(2).layout().offset() + column, sums, width);
      } else {
        Arrays.fill(sums, 0, width, 0);
      }
    }

    /** Adds whole rows of the panel, which is the form that the JVM vectorises. */
    private void addPanel(int terms, int width) {
      double[] totals = sums;
      int k = 0;
      for (; k + 1 < terms; k += 2) {
        double a = factors[k];
        double b = factors[k + 1];
        double[] upper = panel[k];
        double[] lower = panel[k + 1];
        for (int i = 0; i < width; i++) {
          totals[i] = totals[i] + a * upper[i] + b * lower[i];
        }
      }
      for (int i = 0; k < terms && i < width; i++) {
        totals[i] += factors[k] * panel[k][i];
      }
    }
  }
}
