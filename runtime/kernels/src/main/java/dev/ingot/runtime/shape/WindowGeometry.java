package dev.ingot.runtime.shape;

/**
 * The geometry of a sliding window in numbers, which the planner may restate for a kernel.
 *
 * <pre>{@code
 * WindowGeometry.of(2).strides(2, 2).pads(1, 1, 1, 1)
 * }</pre>
 *
 * @param dilations the distance between taps, which is 1 where they touch
 * @param pads all begins, then all ends
 */
public record WindowGeometry(Dims strides, Dims dilations, Dims pads) {
  /** Returns a window with strides and dilations of one, and no padding. */
  public static WindowGeometry of(int spatialRank) {
    Dims ones = Dims.filled(spatialRank, 1);
    return new WindowGeometry(ones, ones, Dims.filled(2 * spatialRank, 0));
  }

  public WindowGeometry strides(long... values) {
    return new WindowGeometry(Dims.of(values), dilations, pads);
  }

  public WindowGeometry dilations(long... values) {
    return new WindowGeometry(strides, Dims.of(values), pads);
  }

  public WindowGeometry pads(long... values) {
    return new WindowGeometry(strides, dilations, Dims.of(values));
  }

  public int rank() {
    return strides.rank();
  }

  public Dims padsBefore() {
    return pads.range(0, rank());
  }

  public Dims padsAfter() {
    return pads.from(rank());
  }

  /** Returns how many elements lie under a kernel along {@code axis}, gaps included. */
  public long extent(Dims kernel, int axis) {
    return (kernel.get(axis) - 1) * dilations.get(axis) + 1;
  }

  /** Returns the number of places for {@code kernel} along each of the spatial {@code sizes}. */
  public Dims positions(Dims sizes, Dims kernel) {
    return Dims.generate(
        rank(),
        axis ->
            Math.floorDiv(sizes.get(axis) + padding(axis) - extent(kernel, axis), strides.get(axis))
                + 1);
  }

  /** Returns the spatial sizes that a transposed convolution makes of {@code sizes}. */
  public Dims spread(Dims sizes, Dims kernel) {
    return Dims.generate(
        rank(),
        axis -> (sizes.get(axis) - 1) * strides.get(axis) + extent(kernel, axis) - padding(axis));
  }

  /**
   * Tells whether every place of {@code kernel} has a tap on the data, and not on padding alone.
   */
  public boolean alwaysCoversData(Dims sizes, Dims kernel) {
    Dims positions = positions(sizes, kernel);
    for (int axis = 0; axis < rank(); axis++) {
      long dilation = dilations.get(axis);
      for (long position = 0; position < positions.get(axis); position++) {
        long start = position * strides.get(axis) - pads.get(axis);
        long firstTap = Math.max(0, -Math.floorDiv(start, dilation));
        if (firstTap >= kernel.get(axis) || start + firstTap * dilation >= sizes.get(axis)) {
          return false;
        }
      }
    }
    return true;
  }

  public WindowGeometry withoutPads() {
    return pads(new long[pads.rank()]);
  }

  private long padding(int axis) {
    return pads.get(axis) + pads.get(rank() + axis);
  }
}
