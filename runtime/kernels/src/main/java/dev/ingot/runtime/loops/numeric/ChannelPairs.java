package dev.ingot.runtime.loops.numeric;

/**
 * Which channels of a matmul are multiplied in pairs, by Winograd's inner product of 1968:
 *
 * <pre>x₀w₀ + x₁w₁ = ±(x₀ ± w₁)(x₁ ± w₀) ∓ (x₀x₁ + w₀w₁)</pre>
 *
 * <p>The last two products are the <em>surplus</em>, which is summed only once for each row and for
 * each column. Half of the channels are left single, which keeps multipliers and adders both busy.
 * The signs alternate, so that the surplus of positive numbers cancels instead of growing.
 */
public final class ChannelPairs {
  /** The pattern repeats after so many channels. */
  public static final int PERIOD = 8;

  /**
   * While the sums of squares of rows and columns lie between this and its inverse, nothing
   * overflows or underflows that would not in a plain sum.
   */
  public static final float MAX_ENERGY = 0x1p60f;

  /**
   * A row is paired only if it is spread at least as widely as so many equal elements among zeros,
   * and a column only if it ignores fewer channels. So what is large in a row, and decides its
   * rounding errors, also counts in each sum.
   */
  public static final int MIN_SPREAD = 4;

  private ChannelPairs() {}

  /**
   * Returns the sign of the pair that begins at {@code channel} for a panel's vector of columns
   * number {@code vector}, or 0 if none does. Even and odd vectors take turns.
   */
  public static int sign(int channel, int vector) {
    if (channel % 4 != 2 * (vector % 2)) {
      return 0;
    }
    return channel % PERIOD < 4 ? 1 : -1;
  }
}
