package dev.ingot.executor.train;

import dev.ingot.ir.op.Loss;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/** The accuracy and the AUC of a classifier's logits. The AUC takes four bytes for each example. */
final class Metrics {
  private final Scores negatives = new Scores();
  private final Scores positives = new Scores();
  private long predictions;
  private long correct;
  private boolean hasNan;

  /** Adds the first {@code examples} of a batch of {@code rows}. */
  void add(Loss op, Tensor logits, Tensor truth, int examples, int rows) {
    int classes = op == Loss.SOFTMAX_CROSS_ENTROPY ? (int) logits.size(logits.rank() - 1) : 1;
    if (op == Loss.SQUARED_ERROR
        || (long) truth.elementCount() * classes != logits.elementCount()) {
      return;
    }
    for (int i = 0; i < (long) truth.elementCount() * examples / rows; i++) {
      double label = truth.getDouble(i);
      if (hasNan(logits, i * classes, classes)) {
        // A NaN predicts no class, and has no rank.
        hasNan = true;
        count(false);
      } else if (classes == 1) {
        addBinary(logits.getDouble(i), label > 0.5);
      } else if (classes == 2) {
        addBinary(logits.getDouble(2 * i + 1) - logits.getDouble(2 * i), label > 0.5);
      } else {
        count(best(logits, i * classes, classes) == label);
      }
    }
  }

  OptionalDouble accuracy() {
    return predictions == 0
        ? OptionalDouble.empty()
        : OptionalDouble.of((double) correct / (double) predictions);
  }

  /** Returns the chance that a positive scores above a negative, where a tie counts half. */
  OptionalDouble auc() {
    if (hasNan || negatives.size == 0 || positives.size == 0) {
      return OptionalDouble.empty();
    }
    Arrays.sort(negatives.values, 0, negatives.size);
    Arrays.sort(positives.values, 0, positives.size);
    double wins = 0;
    int below = 0;
    int notAbove = 0;
    for (int i = 0; i < positives.size; i++) {
      while (below < negatives.size && negatives.values[below] < positives.values[i]) {
        below++;
      }
      while (notAbove < negatives.size && negatives.values[notAbove] <= positives.values[i]) {
        notAbove++;
      }
      wins += below + (notAbove - below) / 2.0;
    }
    return OptionalDouble.of(wins / positives.size / negatives.size);
  }

  private void addBinary(double score, boolean positive) {
    (positive ? positives : negatives).add((float) score);
    count((score > 0) == positive);
  }

  private void count(boolean isCorrect) {
    predictions++;
    correct += isCorrect ? 1 : 0;
  }

  private static boolean hasNan(Tensor logits, int start, int classes) {
    return IntStream.range(start, start + classes).anyMatch(i -> Double.isNaN(logits.getDouble(i)));
  }

  private static int best(Tensor logits, int start, int classes) {
    int best = 0;
    for (int i = 1; i < classes; i++) {
      best = logits.getDouble(start + i) > logits.getDouble(start + best) ? i : best;
    }
    return best;
  }

  private static final class Scores {
    private float[] values = new float[64];
    private int size;

    void add(float score) {
      if (size == values.length) {
        values = Arrays.copyOf(values, Math.multiplyExact(size, 2));
      }
      values[size++] = score;
    }
  }
}
