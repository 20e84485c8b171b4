package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.WindowAxis;
import java.util.stream.LongStream;

/**
 * The results of a transposed convolution that are a stride apart along one axis. They meet the
 * same taps, and so are a plain convolution by those taps in reverse.
 *
 * @param start the first of the results
 * @param lastTap the tap that meets the first pixel under the plain window
 * @param taps how many there are, which is none in the gaps that a narrow kernel leaves
 * @param tapStep between two of the taps
 * @param dilation of the plain window
 * @param pad of the plain window, which is negative if it skips pixels
 */
record WindowPhase(
    long start, long stride, long lastTap, int taps, long tapStep, int dilation, int pad) {
  static WindowPhase of(WindowGeometry window, int axis, long kernel, long start) {
    long stride = window.strides().get(axis);
    long dilation = window.dilations().get(axis);
    long shifted = start + window.pads().get(axis);
    long[] taps =
        LongStream.range(0, kernel)
            .filter(tap -> (shifted - tap * dilation) % stride == 0)
            .toArray();
    long last = taps.length == 0 ? 0 : taps[taps.length - 1];
    long step = taps.length < 2 ? 1 : taps[1] - taps[0];
    return new WindowPhase(
        start,
        stride,
        last,
        taps.length,
        step,
        (int) Math.max(1, step * dilation / stride),
        (int) ((last * dilation - shifted) / stride));
  }

  /** Returns how many of {@code results} along the axis belong to this phase. */
  long count(long results) {
    return Math.floorDiv(results - start + stride - 1, stride);
  }

  /** Returns the plain window. Without taps, it has one that only ever sees padding. */
  WindowAxis slide(long pixels, long results) {
    if (taps == 0) {
      return new WindowAxis(0, 1, 1, 1, 0);
    }
    return taps == 1 && pad == 0 && count(results) == pixels
        ? WindowAxis.POINT
        : new WindowAxis(pixels, taps, 1, dilation, pad);
  }
}
