package dev.ingot.runtime.table;

/**
 * The loops of the optimisers. HotSpot vectorises a loop only if it is this short and has one index
 * for all its arrays, so a rule is several loops over a range that stays in the L1 cache.
 */
final class OptimizerLoops {
  private static final int RANGE = 2048;

  /**
   * Adding and subtracting this changes no value above 1e-17. It keeps an average of zero gradients
   * from decaying into a subnormal number, which is many times slower to multiply.
   */
  private static final float FLUSH = 1e-25f;

  private OptimizerLoops() {}

  /** Returns where the range that begins at {@code start} ends. */
  static int end(int start, int to) {
    return start + Math.min(RANGE, to - start);
  }

  static void average(float[] mean, float keep, float[] x, float take, int from, int to) {
    for (int i = from; i < to; i++) {
      mean[i] = keep * mean[i] + take * x[i] + FLUSH - FLUSH;
    }
  }

  static void averageSquares(float[] mean, float keep, float[] x, float take, int from, int to) {
    for (int i = from; i < to; i++) {
      mean[i] = keep * mean[i] + take * x[i] * x[i] + FLUSH - FLUSH;
    }
  }

  static void descend(float[] values, float[] direction, float rate, int from, int to) {
    for (int i = from; i < to; i++) {
      values[i] -= rate * direction[i];
    }
  }

  static void descendScaled(
      float[] values,
      float[] direction,
      float[] squares,
      float rate,
      float epsilon,
      int from,
      int to) {
    for (int i = from; i < to; i++) {
      values[i] -= direction[i] / ((float) Math.sqrt(squares[i]) + epsilon) * rate;
    }
  }
}
