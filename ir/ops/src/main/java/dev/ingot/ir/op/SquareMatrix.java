package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.Collections;

/** Functions of the square matrices on the last two axes. */
public enum SquareMatrix implements Op {
  /** The determinant. */
  DET,

  /** The inverse. That of a singular matrix has infinities or NaN. */
  INVERSE;

  @Override
  public Signature signature() {
    return Signature.of(1);
  }

  @Override
  public TensorType infer(Inference in) {
    TensorType x = in.expectFloats();
    in.expectRank(0, 2, Tensor.MAX_RANK);
    in.expectEqual(x.size(-2), x.size(-1), () -> "square matrices, but " + in.operand(0));
    return this == DET ? x.withShape(Lists.dropLast(x.shape(), 2)) : x;
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor x = in.operand(0);
    Tensor y = in.allocate();
    int size = (int) x.size(x.rank() - 1);
    int area = size * size;
    for (int matrix = 0; matrix < Offsets.count(x.shape(), 0, x.rank() - 2); matrix++) {
      double[][] rows = new double[size][2 * size];
      for (int i = 0; i < area; i++) {
        rows[i / size][i % size] = x.getDouble(matrix * area + i);
        rows[i / size][size + i / size] = 1;
      }
      double determinant = eliminate(rows);
      if (this == DET) {
        y.setDouble(matrix, determinant);
        continue;
      }
      for (int i = 0; i < area; i++) {
        y.setDouble(matrix * area + i, rows[i / size][size + i % size] / rows[i / size][i / size]);
      }
    }
    return y;
  }

  /**
   * Makes the left half of {@code rows} diagonal by Gauss-Jordan elimination with partial pivoting,
   * and returns its determinant.
   */
  private static double eliminate(double[][] rows) {
    double determinant = 1;
    for (int column = 0; column < rows.length; column++) {
      int largest = column;
      for (int row = column + 1; row < rows.length; row++) {
        if (Double.compare(Math.abs(rows[row][column]), Math.abs(rows[largest][column])) > 0) {
          largest = row;
        }
      }
      Collections.swap(Arrays.asList(rows), column, largest);
      double[] pivot = rows[column];
      determinant *= largest == column ? pivot[column] : -pivot[column];
      for (int row = 0; row < rows.length; row++) {
        if (row != column && pivot[column] != 0) {
          double factor = rows[row][column] / pivot[column];
          for (int i = column; i < pivot.length; i++) {
            rows[row][i] -= factor * pivot[i];
          }
        }
      }
    }
    return determinant;
  }
}
