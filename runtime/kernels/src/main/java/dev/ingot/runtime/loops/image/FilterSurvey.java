package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.Arrays;
import java.util.List;

/**
 * Examines the weights {@code [out, in, tap]} of a convolution, in row-major order, for Winograd's
 * method. The result has a float for each input channel: the largest share that the channel has in
 * the sum of squares of any filter. One more follows, which is 1 if the method suits the weights.
 *
 * <p>The method rounds where a direct sum is exact, and mixes in inputs whose weight is zero. That
 * is lost in the rounding of learned weights, but shows with a designed filter such as a box or a
 * Sobel kernel. So one such filter rules it out. Subnormal weights count as zero, as in the
 * kernels.
 */
public record FilterSurvey() implements Loop {
  /** Weights that are at most so many times one unit have sums that floats often hold exactly. */
  private static final double FEW_STEPS = 1 << 12;

  /** The relative error of a multiple of the unit, once a few factors are folded into it. */
  private static final double ROUNDING = 0x1p-21;

  /**
   * With a larger sum of squares, a transformed product could overflow where no direct one does.
   */
  private static final double MAX_ENERGY = 1e28;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    return () -> survey(operands.get(0), result);
  }

  private static void survey(Elements weights, Elements result) {
    int channels = (int) weights.size(1);
    int taps = (int) weights.size(2);
    float[] filter = new float[channels * taps];
    double[] energies = new double[channels];
    double[] shares = new double[channels];
    int fewestRead = channels;
    boolean suits = true;
    for (long out = 0; suits && out < weights.size(0); out++) {
      weights.read(weights.layout().offset() + out * filter.length, filter);
      double total = measure(filter, energies);
      if (total != 0) {
        suits = total <= MAX_ENERGY && !hasCommonUnit(filter) && !ignoresTap(filter, taps);
        fewestRead = Math.min(fewestRead, share(energies, total, shares));
      }
    }
    // A filter that ignores half of the channels in use would get their rounding errors.
    suits &= 2L * fewestRead > Arrays.stream(shares).filter(share -> share > 0).count();
    for (int channel = 0; channel < channels; channel++) {
      result.setFloat(channel, (float) shares[channel]);
    }
    result.setFloat(channels, suits ? 1 : 0);
  }

  /** Stores the sum of squares of each channel's weights, and returns their total. */
  private static double measure(float[] filter, double[] energies) {
    int taps = filter.length / energies.length;
    double total = 0;
    for (int channel = 0; channel < energies.length; channel++) {
      double energy = 0;
      for (int i = channel * taps; i < (channel + 1) * taps; i++) {
        double weight = magnitude(filter[i]);
        energy += weight * weight;
      }
      energies[channel] = energy;
      total += energy;
    }
    return total;
  }

  /** Raises {@code shares} to those of one filter, and returns how many channels that reads. */
  private static int share(double[] energies, double total, double[] shares) {
    int read = 0;
    for (int channel = 0; channel < energies.length; channel++) {
      shares[channel] = Math.max(shares[channel], energies[channel] / total);
      read += energies[channel] > 0 ? 1 : 0;
    }
    return read;
  }

  /**
   * Tells whether all weights are whole numbers, or small multiples of any one number but for their
   * rounding, as when a factor such as 1 / 255 has been folded into whole numbers.
   */
  public static boolean hasCommonUnit(float[] filter) {
    if (areMultiples(filter, 1, 0)) {
      return true;
    }
    double smallest = Double.POSITIVE_INFINITY;
    double largest = 0;
    for (int i = 0; i < filter.length && largest <= FEW_STEPS * smallest; i++) {
      double weight = magnitude(filter[i]);
      smallest = weight > 0 ? Math.min(smallest, weight) : smallest;
      largest = Math.max(largest, weight);
    }
    for (int steps = 1; steps * largest <= FEW_STEPS * smallest * (1 + ROUNDING); steps++) {
      if (areMultiples(filter, smallest / steps, ROUNDING)) {
        return true;
      }
    }
    return false;
  }

  private static boolean areMultiples(float[] filter, double unit, double tolerance) {
    for (float weight : filter) {
      double steps = magnitude(weight) / unit;
      if (Math.abs(steps - Math.rint(steps)) > tolerance * steps) {
        return false;
      }
    }
    return true;
  }

  /**
   * Tells whether a position in the window has no weight in any channel, as under a causal mask.
   */
  private static boolean ignoresTap(float[] filter, int taps) {
    int unread = (1 << taps) - 1;
    for (int i = 0; i < filter.length && unread != 0; i++) {
      unread &= magnitude(filter[i]) > 0 ? ~(1 << (i % taps)) : -1;
    }
    return unread != 0;
  }

  private static float magnitude(float weight) {
    float magnitude = Math.abs(weight);
    return magnitude < Float.MIN_NORMAL ? 0 : magnitude;
  }
}
