package dev.ingot.runtime.loops.ensemble;

import dev.ingot.ir.op.Ensemble;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.Arrays;
import java.util.List;

/**
 * Computes {@link Ensemble#COUPLE_PAIRS} on row-major tensors. It updates Qp and pᵀQp after each
 * step of the coordinate descent, so that a step takes linear time.
 */
public record CouplingLoop() implements Loop {
  /** These two are LIBSVM's, whose results depend on where the descent stops. */
  private static final int MAX_ROUNDS = 100;

  private static final double TOLERANCE = 0.005;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements pairs = operands.get(0);
    int classes = (int) result.size(1);
    Descent descent = new Descent(classes);
    return () -> {
      for (long row = 0; row < result.size(0); row++) {
        descent.start(pairs, pairs.layout().offset() + row * classes * classes);
        descent.minimise();
        for (int i = 0; i < classes; i++) {
          result.setReal(result.layout().offset() + row * classes + i, descent.p[i]);
        }
      }
    };
  }

  /** Minimises pᵀQp over the probabilities p of one row. */
  private static final class Descent {
    private final double[][] q;
    private final double[] p;

    /** Qp. */
    private final double[] gradient;

    /** pᵀQp. */
    private double value;

    Descent(int classes) {
      q = new double[classes][classes];
      p = new double[classes];
      gradient = new double[classes];
    }

    void start(Elements pairs, long first) {
      Arrays.fill(p, 1.0 / p.length);
      for (int i = 0; i < p.length; i++) {
        q[i][i] = 0;
        for (int j = 0; j < i; j++) {
          double wins = pairs.getReal(first + (long) i * p.length + j);
          double loses = pairs.getReal(first + (long) j * p.length + i);
          q[i][i] += loses * loses;
          q[j][j] += wins * wins;
          q[i][j] = -wins * loses;
          q[j][i] = q[i][j];
        }
      }
    }

    void minimise() {
      for (int round = 0; round < Math.max(MAX_ROUNDS, p.length); round++) {
        recompute();
        if (isStationary()) {
          return;
        }
        for (int i = 0; i < p.length; i++) {
          step(i);
        }
      }
    }

    private void recompute() {
      value = 0;
      for (int i = 0; i < p.length; i++) {
        double sum = 0;
        for (int j = 0; j < p.length; j++) {
          sum += q[i][j] * p[j];
        }
        gradient[i] = sum;
        value += p[i] * sum;
      }
    }

    private boolean isStationary() {
      boolean stationary = true;
      for (double part : gradient) {
        stationary &= Math.abs(part - value) < TOLERANCE / p.length;
      }
      return stationary;
    }

    /** Moves the probability of one class, and scales all so that they add up to 1 again. */
    private void step(int moved) {
      double[] row = q[moved];
      double change = (value - gradient[moved]) / row[moved];
      double scale = 1 / (1 + change);
      value = (value + change * (change * row[moved] + 2 * gradient[moved])) * scale * scale;
      p[moved] += change;
      for (int j = 0; j < p.length; j++) {
        gradient[j] = (gradient[j] + change * row[j]) * scale;
        p[j] *= scale;
      }
    }
  }
}
