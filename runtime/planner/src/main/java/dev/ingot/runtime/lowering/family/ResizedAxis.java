package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Resize.Coordinates;
import dev.ingot.ir.op.Resize.Interpolation;
import dev.ingot.runtime.loops.image.Tap;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Where each position along one axis of a resize takes its value from, as ONNX defines it. */
public final class ResizedAxis {
  /** How far two weights may differ and still count as the same. */
  private static final float WEIGHT_TOLERANCE = 1e-5f;

  private final OpCall resize;
  private final List<Float> region;
  private final Resize.Rounding rounding;
  private final Coordinates coordinates;
  private final Interpolation mode;
  private final int axis;
  private final int rank;
  private final long from;
  private final long to;

  /** The scales that count, or none if the ratio of the sizes does. */
  private final List<Float> scales;

  private final List<List<Tap>> taps = new ArrayList<>();
  private final List<Long> outside = new ArrayList<>();

  public ResizedAxis(OpCall resize, int axis, Dims source, Dims result) {
    this.resize = resize;
    this.region = resize.get(Resize.REGION);
    this.rounding = resize.get(Resize.ROUNDING);
    this.coordinates = resize.get(Resize.COORDINATES);
    this.mode = resize.get(Resize.MODE);
    this.axis = axis;
    this.rank = source.rank();
    this.from = source.get(axis);
    this.to = result.get(axis);
    // PyTorch and ONNX Runtime both leave such an axis alone, whatever its scale.
    boolean untouched =
        resize.get(Resize.ANTIALIAS)
            ? from == to
            : source.equals(result) && mode != Interpolation.CUBIC;
    this.scales = untouched && region.isEmpty() ? List.of() : resize.get(Resize.SCALES);
    for (long position = 0; position < to; position++) {
      double x = coordinate(position);
      if (coordinates == Coordinates.TF_CROP_AND_RESIZE
          && !(x >= 0 && (float) x <= (float) (from - 1))) {
        outside.add(position);
        x = 0;
      }
      taps.add(mode == Interpolation.NEAREST ? List.of(new Tap(nearest(x), 1)) : filtered(x));
    }
  }

  List<List<Tap>> taps() {
    return taps;
  }

  /** Returns the positions that get the extrapolation value. */
  List<Long> outside() {
    return outside;
  }

  boolean isIdentity() {
    return from == to
        && outside.isEmpty()
        && IntStream.range(0, taps.size())
            .allMatch(i -> taps.get(i).equals(List.of(new Tap(i, 1))));
  }

  /** Tells whether a resize to the nearest element takes each one equally often, in order. */
  public boolean repeatsEvenly() {
    return to % from == 0
        && outside.isEmpty()
        && IntStream.range(0, taps.size())
            .allMatch(i -> taps.get(i).get(0).index() == i / (to / from));
  }

  /** Tells whether oneDNN, which has half-pixel coordinates alone, computes the same. */
  boolean matchesOneDnn() {
    for (int position = 0; position < to; position++) {
      // oneDNN computes this in floats, which decides the ties between two nearest elements.
      float x = ((float) position + 0.5f) * (float) from / (float) to - 0.5f;
      double exact = (position + 0.5) * (double) from / (double) to - 0.5;
      boolean same =
          mode == Interpolation.NEAREST
              ? taps.get(position).get(0).index() == Math.round(x)
              : taps.get(position).stream()
                  .allMatch(
                      tap ->
                          Math.abs(tap.weight() - linearWeight(tap.index(), exact))
                              < WEIGHT_TOLERANCE);
      if (!same) {
        return false;
      }
    }
    return outside.isEmpty();
  }

  private double linearWeight(long index, double x) {
    return Math.max(
        0, 1 - Math.abs((double) index - Math.max(0, Math.min((double) (from - 1), x))));
  }

  /** The length of the result before it was rounded down to a whole number. */
  private double length() {
    return scales.isEmpty() ? (double) to : scales.get(axis).doubleValue() * (double) from;
  }

  /** Divides by the scale. A given scale is a float, and so is the quotient that it stands for. */
  private double unscaled(double x) {
    return scales.isEmpty() ? x * (double) from / (double) to : (float) x / scales.get(axis);
  }

  private double coordinate(long position) {
    double x = (double) position;
    if (to == from && length() == (double) from && region.isEmpty()) {
      // An axis of scale 1 is left alone, even by a mode that would shift it by half a pixel.
      return x;
    }
    double last = (double) (from - 1);
    return switch (coordinates) {
      case HALF_PIXEL -> unscaled(x + 0.5) - 0.5;
      case HALF_PIXEL_SYMMETRIC ->
          (double) from / 2 * (1 - (double) to / length()) + unscaled(x + 0.5) - 0.5;
      case PYTORCH_HALF_PIXEL -> to > 1 ? unscaled(x + 0.5) - 0.5 : 0;
      case ALIGN_CORNERS -> to > 1 ? x * last / (double) (to - 1) : 0;
      case ASYMMETRIC -> unscaled(x);
      case TF_HALF_PIXEL_FOR_NN -> unscaled(x + 0.5);
      case TF_CROP_AND_RESIZE -> {
        double start = region.isEmpty() ? 0 : region.get(axis);
        double end = region.isEmpty() ? 1 : region.get(rank + axis);
        yield start * last + (end - start) * last * (to > 1 ? x / (length() - 1) : 0.5);
      }
    };
  }

  private long nearest(double coordinate) {
    // Rounding to a float first lets a coordinate that is meant to be whole, or a half, be so.
    double x = (float) coordinate;
    double rounded =
        switch (rounding) {
          case ROUND_PREFER_FLOOR -> Math.ceil(x - 0.5);
          case ROUND_PREFER_CEIL -> Math.floor(x + 0.5);
          case FLOOR -> Math.floor(x);
          case CEIL -> Math.ceil(x);
        };
    return clamped((long) rounded);
  }

  private List<Tap> filtered(double coordinate) {
    double narrowing = resize.get(Resize.ANTIALIAS) ? Math.min(1, length() / (double) from) : 1;
    double radius = (mode == Interpolation.CUBIC ? 2 : 1) / narrowing;
    // Further out, all taps read the same edge.
    double x = Math.min(Math.max(coordinate, -radius - 1), (double) from + radius);
    Map<Long, Double> weights = new TreeMap<>();
    for (long i = (long) Math.floor(x - radius) + 1; (double) i < x + radius; i++) {
      if (i == clamped(i) || !resize.get(Resize.EXCLUDE_OUTSIDE)) {
        weights.merge(clamped(i), filter(Math.abs((double) i - x) * narrowing), Double::sum);
      }
    }
    double total = weights.values().stream().mapToDouble(weight -> weight).sum();
    return weights.entrySet().stream()
        .filter(entry -> entry.getValue() != 0)
        .map(entry -> new Tap(entry.getKey(), (float) (entry.getValue() / total)))
        .toList();
  }

  private double filter(double distance) {
    if (mode == Interpolation.LINEAR) {
      return 1 - distance;
    }
    double a = resize.get(Resize.CUBIC_COEFFICIENT);
    return distance <= 1
        ? ((a + 2) * distance - (a + 3)) * distance * distance + 1
        : a * (((distance - 5) * distance + 8) * distance - 4);
  }

  private long clamped(long index) {
    return Math.max(0, Math.min(from - 1, index));
  }
}
