package dev.ingot.ir.op;

import dev.ingot.tensor.Tensor;

/** The reference evaluation of {@code grid_sample}. */
final class GridSampler {
  /** No image is this large, and a pixel's index still fits a {@code long}. */
  private static final float FAR = 0x1p40f;

  private static final double CUBIC_COEFFICIENT = -0.75;

  private final Evaluation in;
  private final Tensor x;
  private final int axes;

  private GridSampler(Evaluation in) {
    this.in = in;
    this.x = in.operand(0);
    this.axes = x.rank() - 2;
  }

  static Tensor evaluate(Evaluation in) {
    GridSampler sampler = new GridSampler(in);
    int points = Offsets.stride(in.shape(), 1);
    int channels = (int) in.shape()[1];
    return in.fromDoubles(
        i -> sampler.sample(i / points / channels * points + i % points, 0, i / points));
  }

  /**
   * Interpolates along {@code axis} and the later ones, within the slice of {@code x} that has this
   * index.
   */
  private double sample(int point, int axis, int slice) {
    if (axis == axes) {
      return x.getDouble(slice);
    }
    int size = (int) x.size(2 + axis);
    float position =
        position((float) in.operand(1).getDouble(point * axes + axes - 1 - axis), size);
    Resize.Interpolation mode = in.get(Sampling.MODE);
    int reach = mode == Resize.Interpolation.CUBIC ? 2 : 1;
    boolean nearest = mode == Resize.Interpolation.NEAREST;
    long first = nearest ? (long) Math.rint(position) : (long) Math.floor(position) + 1 - reach;
    double sum = 0;
    for (long at = first; at < first + (nearest ? 1 : 2 * reach); at++) {
      long pixel = pixel(at, size);
      if (pixel >= 0 && pixel < size) {
        double weight = nearest ? 1 : weight(mode, Math.abs((double) position - (double) at));
        sum += weight * sample(point, axis + 1, slice * size + (int) pixel);
      }
    }
    return sum;
  }

  /** This is in {@code f32}, since doubles would find another nearest pixel at some ties. */
  private float position(float coordinate, int size) {
    float position =
        in.get(Sampling.ALIGN_CORNERS)
            ? (coordinate + 1) / 2 * (size - 1)
            : ((coordinate + 1) * size - 1) / 2;
    return Math.max(-FAR, Math.min(position, FAR));
  }

  private long pixel(long at, int size) {
    return switch (in.get(Sampling.OUTSIDE)) {
      case ZEROS -> at;
      case BORDER -> Math.max(0, Math.min(at, size - 1L));
      case REFLECTION -> {
        int repeated = in.get(Sampling.ALIGN_CORNERS) ? 0 : 1;
        long period = Math.max(2 * (size - 1L + repeated), 1);
        long phase = Math.floorMod(at, period);
        yield phase < size ? phase : period - repeated - phase;
      }
    };
  }

  private static double weight(Resize.Interpolation mode, double distance) {
    return mode == Resize.Interpolation.LINEAR
        ? 1 - distance
        : AxisSampler.cubic(CUBIC_COEFFICIENT, distance);
  }
}
