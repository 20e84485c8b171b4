package dev.ingot.ir.blocks;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;

/** Some elements of a tensor: a range of each axis. */
public final class Box {
  private final long[] starts;
  private final long[] sizes;

  /** Takes neighbouring elements of the tensor, which are neighbours in the box too. */
  @FunctionalInterface
  public interface Run {
    void accept(long inTensor, int count);
  }

  private Box(long[] starts, long[] sizes) {
    this.starts = starts;
    this.sizes = sizes;
  }

  /** Returns the few boxes that hold {@code count} elements from a flat index on, in order. */
  static List<Box> covering(long[] shape, long start, long count) {
    List<Box> boxes = new ArrayList<>();
    for (long at = start; at < start + count; ) {
      Box box = largestAt(shape, at, start + count - at);
      boxes.add(box);
      at += box.count();
    }
    return boxes;
  }

  /** Grows a box from the innermost axis outward, for as long as it takes whole axes. */
  private static Box largestAt(long[] shape, long index, long most) {
    long[] starts = new long[shape.length];
    long[] sizes = new long[shape.length];
    long stride = 1;
    boolean growing = true;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      starts[axis] = index / stride % shape[axis];
      sizes[axis] = growing ? Math.min(shape[axis] - starts[axis], most / stride) : 1;
      growing &= sizes[axis] == shape[axis];
      stride *= shape[axis];
    }
    return new Box(starts, sizes);
  }

  public long[] shape() {
    return sizes.clone();
  }

  public int count() {
    return Math.toIntExact(Arrays.stream(sizes).reduce(1, (a, b) -> a * b));
  }

  /** Visits the longest runs of this box in a row-major tensor of {@code shape}, in order. */
  public void forEachRun(long[] shape, Run visitor) {
    int length = 1;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      length *= (int) sizes[axis];
      if (sizes[axis] != shape[axis]) {
        break;
      }
    }
    int count = count();
    for (int inBox = 0; inBox < count; inBox += length) {
      long inTensor = 0;
      long stride = 1;
      long rest = inBox;
      for (int axis = shape.length - 1; axis >= 0; axis--) {
        inTensor += (starts[axis] + rest % sizes[axis]) * stride;
        rest /= sizes[axis];
        stride *= shape[axis];
      }
      visitor.accept(inTensor, length);
    }
  }

  long start(int axis) {
    return starts[axis];
  }

  long size(int axis) {
    return sizes[axis];
  }

  Box with(int axis, long start, long size) {
    Box box = new Box(starts.clone(), sizes.clone());
    box.starts[axis] = start;
    box.sizes[axis] = size;
    return box;
  }

  /** Returns the box whose axis {@code i} has the range of this one's axis {@code source(i)}. */
  Box picked(int rank, IntUnaryOperator source) {
    Box box = new Box(new long[rank], new long[rank]);
    Arrays.setAll(box.starts, axis -> starts[source.applyAsInt(axis)]);
    Arrays.setAll(box.sizes, axis -> sizes[source.applyAsInt(axis)]);
    return box;
  }

  /** Returns what this box reads of an operand of {@code shape} that broadcasts into its tensor. */
  Box broadcastFrom(long[] shape) {
    Box box = picked(shape.length, axis -> axis + sizes.length - shape.length);
    for (int axis = 0; axis < shape.length; axis++) {
      box = shape[axis] == 1 ? box.with(axis, 0, 1) : box;
    }
    return box;
  }
}
