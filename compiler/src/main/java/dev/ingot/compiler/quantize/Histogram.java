package dev.ingot.compiler.quantize;

import java.util.Arrays;

/**
 * Counts the numbers that a value takes, and finds the scale and zero point that round them with
 * the least squared error. Giving up a few outliers buys finer steps for all the rest.
 */
final class Histogram {
  /** Whether the quantised range covers every number that was seen. */
  enum Outliers {
    KEPT,
    CLIPPED
  }

  /** The bins on each side of zero. */
  private static final int BINS = 4096;

  /** An end of the range is tried at this many places, from zero to the most extreme number. */
  private static final int CANDIDATES = 128;

  private final long[] negative = new long[BINS];
  private final long[] positive = new long[BINS];

  /** The width of a bin. It doubles whenever a number would fall outside the last. */
  private double width = Float.MIN_VALUE;

  private double low;
  private double high;

  /**
   * Counts finite numbers that lie from {@code least} to {@code greatest}. Zero is always exact.
   */
  void add(float[] numbers, float least, float greatest) {
    low = Math.min(low, least);
    high = Math.max(high, greatest);
    while (Math.max(-low, high) >= width * BINS) {
      width *= 2;
      halve(negative);
      halve(positive);
    }
    double perUnit = 1 / width;
    for (float number : numbers) {
      if (number != 0) {
        (number < 0 ? negative : positive)[(int) (Math.abs(number) * perUnit)]++;
      }
    }
  }

  ScaleAndZeroPoint scaleAndZeroPoint(Outliers outliers) {
    return outliers == Outliers.KEPT ? ScaleAndZeroPoint.spanning(low, high) : withLeastError();
  }

  private ScaleAndZeroPoint withLeastError() {
    double[] below = clippingErrors(negative, -low);
    double[] above = clippingErrors(positive, high);
    double count = (double) (Arrays.stream(negative).sum() + Arrays.stream(positive).sum());
    ScaleAndZeroPoint best = ScaleAndZeroPoint.spanning(low, high);
    double leastError = Double.POSITIVE_INFINITY;
    for (int i = CANDIDATES; i > 0; i--) {
      for (int j = CANDIDATES; j > 0; j--) {
        ScaleAndZeroPoint candidate =
            ScaleAndZeroPoint.spanning(low * i / CANDIDATES, high * j / CANDIDATES);
        // Rounding to steps of s adds an error that is uniform, with a variance of s² / 12.
        double error = below[i] + above[j] + count * candidate.scale() * candidate.scale() / 12;
        if (error < leastError) {
          leastError = error;
          best = candidate;
        }
      }
    }
    return best;
  }

  /** Returns the squared error of stopping one side at each candidate. */
  private double[] clippingErrors(long[] counts, double extreme) {
    double[] errors = new double[CANDIDATES + 1];
    for (int i = 0; i < CANDIDATES; i++) {
      double end = extreme * i / CANDIDATES;
      for (int bin = (int) (end / width); bin < BINS; bin++) {
        double excess = Math.max(0, (bin + 0.5) * width - end);
        errors[i] += (double) counts[bin] * excess * excess;
      }
    }
    return errors;
  }

  private static void halve(long[] counts) {
    for (int bin = 0; bin < BINS; bin++) {
      counts[bin] = 2 * bin < BINS ? counts[2 * bin] + counts[2 * bin + 1] : 0;
    }
  }
}
