package dev.ingot.ir.op;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.function.IntBinaryOperator;

/** The index arithmetic of the reference evaluator, and the copies that follow from it. */
final class Offsets {
  /** In place of a coordinate or an offset: outside the tensor. */
  static final int OUTSIDE = -1;

  private Offsets() {}

  /** Returns the product of the sizes from axis {@code start} up to {@code end}. */
  static int count(long[] shape, int start, int end) {
    return (int) Arrays.stream(shape, start, end).reduce(1, (a, b) -> a * b);
  }

  /** Returns the distance between neighbours along {@code axis}. */
  static int stride(long[] shape, int axis) {
    return count(shape, axis + 1, shape.length);
  }

  /**
   * For each position of {@code shape} in row-major order, sums what {@code part} gives for each
   * axis and coordinate. One {@link #OUTSIDE} part makes the sum so.
   */
  static int[] offsets(long[] shape, IntBinaryOperator part) {
    int[] sums = {0};
    for (int axis = 0; axis < shape.length; axis++) {
      int size = (int) shape[axis];
      int[] parts = new int[size];
      for (int i = 0; i < size; i++) {
        parts[i] = part.applyAsInt(axis, i);
      }
      int[] longer = new int[sums.length * size];
      for (int outer = 0; outer < sums.length; outer++) {
        for (int i = 0; i < size; i++) {
          boolean outside = sums[outer] == OUTSIDE || parts[i] == OUTSIDE;
          longer[outer * size + i] = outside ? OUTSIDE : sums[outer] + parts[i];
        }
      }
      sums = longer;
    }
    return sums;
  }

  /**
   * As {@link #offsets}, where {@code coordinate} gives a coordinate on the same axis of a source.
   */
  static int[] sources(long[] shape, long[] source, IntBinaryOperator coordinate) {
    int[] strides = new int[source.length];
    Arrays.setAll(strides, axis -> stride(source, axis));
    return offsets(
        shape,
        (axis, i) -> {
          int at = coordinate.applyAsInt(axis, i);
          return at < 0 || at >= source[axis] ? OUTSIDE : at * strides[axis];
        });
  }

  /** Returns, for each position of {@code shape}, the offset that it reads when broadcasting. */
  static int[] broadcastSources(long[] source, long[] shape) {
    long[] aligned = new long[shape.length];
    int missing = shape.length - source.length;
    Arrays.setAll(aligned, axis -> axis < missing ? 1 : source[axis - missing]);
    return sources(shape, aligned, (axis, i) -> aligned[axis] == 1 ? 0 : i);
  }

  static Tensor broadcast(Tensor x, long[] shape) {
    return Arrays.equals(x.shape(), shape) ? x : take(x, broadcastSources(x.shape(), shape), shape);
  }

  /** Collects the elements of {@code x} at {@code offsets}, with zero for those outside. */
  static Tensor take(Tensor x, int[] offsets, long[] shape) {
    Tensor y = Tensor.zeros(x.elementType(), shape);
    for (int i = 0; i < offsets.length; i++) {
      if (offsets[i] != OUTSIDE) {
        copy(x, offsets[i], y, i);
      }
    }
    return y;
  }

  /** Copies one element between tensors of one type. */
  static void copy(Tensor source, int from, Tensor target, int to) {
    if (source.elementType() == ElementType.STRING) {
      target.setString(to, source.getString(from));
    } else if (source.elementType().isFloat()) {
      target.setDouble(to, source.getDouble(from));
    } else {
      target.setLong(to, source.getLong(from));
    }
  }

  /** Visits each line of elements that runs along {@code axis}. */
  static void forEachLine(long[] shape, int axis, Line line) {
    int stride = stride(shape, axis);
    for (int outer = 0; outer < count(shape, 0, axis); outer++) {
      for (int inner = 0; inner < stride; inner++) {
        line.accept(outer, inner, stride);
      }
    }
  }

  /**
   * Work on one line. Its element {@code i} of {@code n} is at {@code (outer * n + i) * stride +
   * inner}.
   */
  @FunctionalInterface
  interface Line {
    void accept(int outer, int inner, int stride);
  }
}
