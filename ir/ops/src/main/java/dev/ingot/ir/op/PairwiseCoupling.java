package dev.ingot.ir.op;

import dev.ingot.tensor.Tensor;
import java.util.Arrays;

/**
 * The evaluation of {@code couple_pairs}, by the second method of Wu, Lin and Weng (2004). It
 * minimises pᵀQp over probabilities p, by coordinate descent. It stops where LIBSVM does, some 1e-3
 * from the minimum, so that its results are those of scikit-learn.
 */
final class PairwiseCoupling {
  private static final int MAX_ROUNDS = 100;
  private static final double TOLERANCE = 0.005;

  private PairwiseCoupling() {}

  static Tensor evaluate(Evaluation in) {
    Tensor pairs = in.operand(0);
    int classes = (int) pairs.size(1);
    Tensor y = in.allocate();
    for (int first = 0; first < y.elementCount(); first += classes) {
      double[][] q = new double[classes][classes];
      for (int i = 0; i < classes; i++) {
        for (int j = 0; j < classes; j++) {
          if (i != j) {
            double loses = pairs.getDouble((first + j) * classes + i);
            q[i][i] += loses * loses;
            q[i][j] = -loses * pairs.getDouble((first + i) * classes + j);
          }
        }
      }
      double[] p = minimise(q);
      for (int i = 0; i < classes; i++) {
        y.setDouble(first + i, p[i]);
      }
    }
    return y;
  }

  private static double[] minimise(double[][] q) {
    double[] p = new double[q.length];
    Arrays.fill(p, 1.0 / p.length);
    for (int round = 0; round < Math.max(MAX_ROUNDS, p.length) && !isStationary(q, p); round++) {
      for (int i = 0; i < p.length; i++) {
        double[] gradient = times(q, p);
        double step = (dot(p, gradient) - gradient[i]) / q[i][i];
        p[i] += step;
        Arrays.setAll(p, j -> p[j] / (1 + step));
      }
    }
    return p;
  }

  /** At the minimum, each element of Qp is pᵀQp. */
  private static boolean isStationary(double[][] q, double[] p) {
    double[] gradient = times(q, p);
    double value = dot(p, gradient);
    return Arrays.stream(gradient).allMatch(part -> Math.abs(part - value) < TOLERANCE / p.length);
  }

  private static double[] times(double[][] matrix, double[] vector) {
    return Arrays.stream(matrix).mapToDouble(row -> dot(row, vector)).toArray();
  }

  private static double dot(double[] a, double[] b) {
    double sum = 0;
    for (int i = 0; i < a.length; i++) {
      sum += a[i] * b[i];
    }
    return sum;
  }
}
