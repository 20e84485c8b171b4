package dev.ingot.runtime.loops.image;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.Arrays;
import java.util.List;

/**
 * Examines the weights {@code [out, in, 3, 3]} of a convolution, in row-major order, for Winograd's
 * method. The result has a float for each input channel: the largest share that the channel has in
 * the sum of squares of any filter. One more follows, which is 1 if the method suits the weights.
 *
 * <p>The method rounds where a direct sum is exact, and mixes in inputs whose weight is zero. That
 * is lost in the rounding of learned weights, but shows with a designed filter such as a box or a
 * Sobel kernel. So one such filter rules it out. Subnormal weights count as zero, as in the
 * kernels.
 */
public record FilterSurvey() implements Loop {
  private static final int TAPS = 9;

  /** Weights that are at most so many times one unit have sums that floats often hold exactly. */
  private static final double FEW_STEPS = 1 << 12;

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
    float[] filter = new float[channels * TAPS];
    double[] energies = new double[channels];
    double[] shares = new double[channels];
    int fewestRead = channels;
    boolean suits = true;
    for (long out = 0; suits && out < weights.size(0); out++) {
      weights.read(weights.layout().offset() + out * filter.length, filter);
      double total = measure(filter, energies);
      if (total != 0) {
        suits = total <= MAX_ENERGY && !hasCommonUnit(filter) && !ignoresTap(filter);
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
    double total = 0;
    for (int channel = 0; channel < energies.length; channel++) {
      double energy = 0;
      for (int i = channel * TAPS; i < (channel + 1) * TAPS; i++) {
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

  /** Tells whether all weights are whole numbers, or small multiples of any one number. */
  public static boolean hasCommonUnit(float[] filter) {
    double unit = 0;
    double largest = 0;
    for (float weight : filter) {
      unit = greatestCommonDivisor(unit, magnitude(weight));
      largest = Math.max(largest, magnitude(weight));
      if (unit != Math.rint(unit) && largest > FEW_STEPS * unit) {
        return false;
      }
    }
    return true;
  }

  /**
   * Tells whether a position in the window has no weight in any channel, as under a causal mask.
   */
  private static boolean ignoresTap(float[] filter) {
    int unread = (1 << TAPS) - 1;
    for (int i = 0; i < filter.length && unread != 0; i++) {
      unread &= magnitude(filter[i]) > 0 ? ~(1 << (i % TAPS)) : -1;
    }
    return unread != 0;
  }

  /** Euclid's algorithm is exact for finite floats too, since their remainder is never rounded. */
  private static double greatestCommonDivisor(double a, double b) {
    return b == 0 ? a : greatestCommonDivisor(b, a % b);
  }

  private static float magnitude(float weight) {
    float magnitude = Math.abs(weight);
    return magnitude < Float.MIN_NORMAL ? 0 : magnitude;
  }
}
