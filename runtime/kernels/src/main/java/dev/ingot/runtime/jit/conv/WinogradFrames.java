package dev.ingot.runtime.jit.conv;

import dev.ingot.runtime.isa.VectorOp;

/**
 * F(2, 3) along the frames of a volume, which gives two frames of results from four of data. It
 * needs only sums and differences, so the kernels apply it as they load.
 */
final class WinogradFrames {
  static final int POINTS = 4;

  /** The data at each point is the frame of that number, with this one added or subtracted. */
  private static final int[] PARTNERS = {2, 2, 1, 1};

  private static final double[][] WEIGHT_FACTORS = {
    {1, 0, 0}, {0.5, 0.5, 0.5}, {0.5, -0.5, 0.5}, {0, 0, 1}
  };

  private WinogradFrames() {}

  static int partner(int point) {
    return PARTNERS[point];
  }

  /** Returns what combines the frame at a point with its {@link #partner}. */
  static VectorOp combination(int point) {
    return point == 1 ? VectorOp.ADD : VectorOp.SUB;
  }

  static double weightFactor(int point, int tap) {
    return WEIGHT_FACTORS[point][tap];
  }

  /**
   * A frame of results begins with the products at the point of its number. Returns what combines
   * them with those at one of the next two points.
   */
  static VectorOp interpolation(int frame, int point) {
    return frame == 1 && point == 2 ? VectorOp.SUB : VectorOp.ADD;
  }
}
