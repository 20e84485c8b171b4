package dev.ingot.ir.op;

import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The reference arithmetic of {@code resize} along one axis. */
final class AxisSampler {
  private record WeightedSource(int source, double weight) {}

  private final OpCall call;
  private final int axis;
  private final int from;
  private final int to;
  private final double scale;

  /** The length of the result before it is rounded down to {@link #to}. */
  private final double exactLength;

  AxisSampler(OpCall call, int axis, long[] source, long[] result) {
    this.call = call;
    this.axis = axis;
    this.from = (int) source[axis];
    this.to = (int) result[axis];
    boolean untouched =
        call.get(Resize.ANTIALIAS)
            ? from == to
            : Arrays.equals(source, result) && call.get(Resize.MODE) != Resize.Interpolation.CUBIC;
    List<Float> scales =
        untouched && call.get(Resize.REGION).isEmpty() ? List.of() : call.get(Resize.SCALES);
    this.scale = scales.isEmpty() ? (double) to / from : scales.get(axis);
    this.exactLength = scales.isEmpty() ? to : scale * from;
  }

  Tensor apply(Tensor x) {
    long[] shape = x.shape();
    shape[axis] = to;
    Tensor y = Tensor.zeros(x.elementType(), shape);
    for (int i = 0; i < to; i++) {
      int position = i;
      List<WeightedSource> taps = isOutside(i) ? List.of() : taps(coordinate(i));
      Offsets.forEachLine(
          shape,
          axis,
          (outer, inner, stride) -> {
            double sum = 0;
            for (WeightedSource tap : taps) {
              sum += tap.weight * x.getDouble((outer * from + tap.source) * stride + inner);
            }
            y.setDouble((outer * to + position) * stride + inner, sum);
          });
    }
    return y;
  }

  boolean isOutside(int position) {
    return call.get(Resize.COORDINATES) == Resize.Coordinates.TF_CROP_AND_RESIZE
        && (coordinate(position) < 0 || coordinate(position) > from - 1);
  }

  private double coordinate(int position) {
    if (from == to && scale == 1 && call.get(Resize.REGION).isEmpty()) {
      return position;
    }
    double centre = (position + 0.5) * from / exactLength;
    return switch (call.get(Resize.COORDINATES)) {
      case HALF_PIXEL -> centre - 0.5;
      case HALF_PIXEL_SYMMETRIC -> from / 2.0 * (1 - to / exactLength) + centre - 0.5;
      case PYTORCH_HALF_PIXEL -> to > 1 ? centre - 0.5 : 0;
      case ALIGN_CORNERS -> to > 1 ? position * (from - 1.0) / (to - 1) : 0;
      case ASYMMETRIC -> (double) position * from / exactLength;
      case TF_HALF_PIXEL_FOR_NN -> centre;
      case TF_CROP_AND_RESIZE -> cropped(position);
    };
  }

  private double cropped(int position) {
    List<Float> region = call.get(Resize.REGION);
    double start = region.isEmpty() ? 0 : region.get(axis);
    double end = region.isEmpty() ? 1 : region.get(axis + region.size() / 2);
    double span = (end - start) * (from - 1);
    return start * (from - 1) + (to > 1 ? position * span / (exactLength - 1) : span / 2);
  }

  private List<WeightedSource> taps(double coordinate) {
    Resize.Interpolation mode = call.get(Resize.MODE);
    if (mode == Resize.Interpolation.NEAREST) {
      return List.of(new WeightedSource(clamp(nearest((float) coordinate)), 1));
    }
    double squeeze = call.get(Resize.ANTIALIAS) ? Math.min(scale, 1) : 1;
    double radius = (mode == Resize.Interpolation.LINEAR ? 1 : 2) / squeeze;
    // Further out, all taps read the same edge.
    double centre = Math.min(Math.max(coordinate, -radius - 1), from + radius);
    List<WeightedSource> taps = new ArrayList<>();
    for (int at = (int) Math.ceil(centre - radius); at <= centre + radius; at++) {
      double distance = Math.abs(at - centre) * squeeze;
      double weight =
          mode == Resize.Interpolation.LINEAR
              ? 1 - distance
              : cubic(call.get(Resize.CUBIC_COEFFICIENT), distance);
      if (weight != 0 && (at == clamp(at) || !call.get(Resize.EXCLUDE_OUTSIDE))) {
        taps.add(new WeightedSource(clamp(at), weight));
      }
    }
    double total = taps.stream().mapToDouble(WeightedSource::weight).sum();
    return taps.stream().map(tap -> new WeightedSource(tap.source, tap.weight / total)).toList();
  }

  /** Scales are floats, so a coordinate that is meant to be whole is so only as a float. */
  private double nearest(float coordinate) {
    return switch (call.get(Resize.ROUNDING)) {
      case ROUND_PREFER_FLOOR -> Math.ceil(coordinate - 0.5);
      case ROUND_PREFER_CEIL -> Math.floor(coordinate + 0.5);
      case FLOOR -> Math.floor(coordinate);
      case CEIL -> Math.ceil(coordinate);
    };
  }

  /** Keys' cubic convolution kernel with the coefficient {@code a}, at a distance up to 2. */
  static double cubic(double a, double x) {
    return x <= 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : a * (x - 1) * (x - 2) * (x - 2);
  }

  private int clamp(double source) {
    return (int) Math.min(Math.max(source, 0), from - 1);
  }
}
