package dev.ingot.compiler.differential;

import dev.ingot.compiler.differential.Draft.Value;
import java.util.Arrays;
import java.util.stream.Stream;

/** A random window that fits an image, however small that is. */
final class RandomWindow {
  private final Value image;
  private final int rank;
  private final long[] kernel;
  private final long[] strides;
  private final long[] dilations;
  private final long[] pads;

  /** Half of all windows are as networks have them: equal along all axes, and padded to centre. */
  RandomWindow(Draft d, Value image, boolean dilates) {
    this.image = image;
    rank = image.rank() - 2;
    kernel = new long[rank];
    strides = new long[rank];
    dilations = new long[rank];
    pads = new long[2 * rank];
    boolean usual = d.oneIn(2);
    long size = d.oneOf(1, 3, 3, 3, 5);
    long stride = d.oneOf(1, 1, 2);
    for (int axis = 0; axis < rank; axis++) {
      kernel[axis] = usual ? size : d.oneOf(1, 1, 2, 3, 3, 4, 5);
      strides[axis] = usual ? stride : d.oneOf(1, 1, 2, 3);
      dilations[axis] = usual || !dilates ? 1 : d.oneOf(1, 1, 1, 2, 3);
      long most = dilates && d.oneIn(8) ? extent(axis) : kernel[axis] - 1;
      pads[axis] = usual ? size / 2 : d.between(0, most);
      pads[rank + axis] = usual ? size / 2 : d.between(0, most);
      for (int side = 0; room(axis) < 0; side = rank - side) {
        pads[side + axis] += dilates || pads[side + axis] < most ? 1 : 0;
      }
    }
  }

  long taps() {
    return Draft.product(kernel);
  }

  long[] weightShape(long outer, long inner) {
    long[] shape = new long[rank + 2];
    Arrays.setAll(shape, axis -> axis == 0 ? outer : axis == 1 ? inner : kernel[axis - 2]);
    return shape;
  }

  /** Returns the shape of a convolution or a pooling. */
  long[] resultShape(long channels) {
    long[] shape = image.shapeWith(1, channels);
    for (int axis = 0; axis < rank; axis++) {
      shape[2 + axis] = room(axis) / strides[axis] + 1;
    }
    return shape;
  }

  /** Returns the shape of a transposed convolution, whose pads may leave a size below 1. */
  long[] transposedShape(long channels) {
    long[] shape = image.shapeWith(1, channels);
    for (int axis = 0; axis < rank; axis++) {
      shape[2 + axis] =
          (shape[2 + axis] - 1) * strides[axis] + extent(axis) - pads[axis] - pads[rank + axis];
    }
    return shape;
  }

  /** Returns the names and values of its attributes in turn, and then {@code more}. */
  Object[] attributes(Object... more) {
    return Stream.concat(
            Stream.of(
                "kernel_shape", Draft.list(kernel),
                "strides", Draft.list(strides),
                "dilations", Draft.list(dilations),
                "pads", Draft.list(pads)),
            Stream.of(more))
        .toArray();
  }

  private long extent(int axis) {
    return (kernel[axis] - 1) * dilations[axis] + 1;
  }

  private long room(int axis) {
    return image.size(2 + axis) + pads[axis] + pads[rank + axis] - extent(axis);
  }
}
