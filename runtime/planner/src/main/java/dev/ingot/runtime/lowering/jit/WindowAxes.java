package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.tiling.WindowAxis;

/**
 * How a window slides over an image of up to three axes, whose sizes may be symbolic.
 *
 * @param kernel the taps along each axis of the image
 */
record WindowAxes(Dims image, WindowGeometry window, Dims kernel) {
  /** Reads each position once, as a matmul does. */
  static final WindowAxes POINT = new WindowAxes(Dims.of(1), WindowGeometry.of(1), Dims.of(1));

  WindowAxis deep(SizeValues sizes) {
    return along(window.rank() - 3, sizes);
  }

  WindowAxis down(SizeValues sizes) {
    return along(window.rank() - 2, sizes);
  }

  WindowAxis across(SizeValues sizes) {
    return along(window.rank() - 1, sizes);
  }

  boolean isPoint() {
    return isPoint(window.rank() - 3) && isPoint(window.rank() - 2) && isPoint(window.rank() - 1);
  }

  private boolean isPoint(int axis) {
    return axis < 0
        || (kernel.get(axis) == 1
            && window.strides().get(axis) == 1
            && window.padsBefore().get(axis) + window.padsAfter().get(axis) == 0);
  }

  private WindowAxis along(int axis, SizeValues sizes) {
    return isPoint(axis)
        ? WindowAxis.POINT
        : new WindowAxis(
            sizes.of(image.sym(axis)),
            (int) kernel.get(axis),
            (int) window.strides().get(axis),
            (int) window.dilations().get(axis),
            (int) window.pads().get(axis));
  }
}
