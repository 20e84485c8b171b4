package dev.ingot.runtime.layout;

import dev.ingot.ir.view.Permutation;
import dev.ingot.ir.view.SizeArithmetic;
import dev.ingot.ir.view.StridedView;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.tensor.ElementType;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where a tensor's elements lie on the CPU: a {@link StridedView} of known sizes, or channels in
 * blocks. A blocked layout is always dense, and has no views.
 *
 * @param strides in elements
 * @param offset of the first element, in elements
 * @param block as in {@link MemoryFormat}
 */
public record Layout(ElementType type, Dims shape, Dims strides, long offset, int block) {
  public static Layout rowMajor(ElementType type, Dims shape) {
    return MemoryFormat.rowMajor(shape.rank()).of(type, shape);
  }

  public int rank() {
    return shape.rank();
  }

  public long count() {
    return shape.product();
  }

  /** Returns the bytes of a dense layout, with the padding of its blocks. */
  public long bytes() {
    Dims padded = isBlocked() ? shape.with(1, format().blocks(shape.get(1)) * block) : shape;
    return padded.product() * type.bytes();
  }

  public boolean isBlocked() {
    return block > 1;
  }

  /** Tells whether several positions share an element. */
  public boolean broadcasts() {
    for (int axis = 0; axis < rank(); axis++) {
      if (shape.get(axis) > 1 && strides.get(axis) == 0) {
        return true;
      }
    }
    return false;
  }

  /** Tells whether each axis steps forward over all of the axes inside it, as oneDNN demands. */
  public boolean isNested() {
    Permutation order = format().order();
    long inner = 1;
    for (int position = rank() - 1; position >= 0 && !isBlocked(); position--) {
      int axis = order.get(position);
      if (shape.get(axis) > 1) {
        if (strides.get(axis) < inner) {
          return false;
        }
        inner = strides.get(axis) * shape.get(axis);
      }
    }
    return true;
  }

  /** Gives the axes of size 1, whose strides are arbitrary, the ones that oneDNN expects. */
  public Layout normalized() {
    if (is(format())) {
      return format().of(type, shape).at(offset);
    }
    long span = longAxes().mapToLong(axis -> strides.get(axis) * shape.get(axis)).max().orElse(1);
    Dims settled = Dims.generate(rank(), axis -> shape.get(axis) > 1 ? strides.get(axis) : span);
    return new Layout(type, shape, settled, offset, block);
  }

  /** Tells whether the elements lie exactly as {@code format} puts them, from the offset on. */
  public boolean is(MemoryFormat format) {
    Dims dense = format.of(type, shape).strides;
    for (int axis = 0; axis < rank(); axis++) {
      if (shape.get(axis) > 1 && strides.get(axis) != dense.get(axis)) {
        return false;
      }
    }
    return block == format.block();
  }

  /** Returns the format of a dense layout, and else the one that a copy reaches most cheaply. */
  public MemoryFormat format() {
    if (isBlocked()) {
      return MemoryFormat.blocked(rank(), block);
    }
    // Axes of size 1 fit anywhere, so the usual formats get the first chance.
    if (rank() < 2 || broadcasts() || descendsIn(Permutation.identity(rank()))) {
      return MemoryFormat.rowMajor(rank());
    }
    if (descendsIn(Permutation.channelsLast(rank()))) {
      return MemoryFormat.channelsLast(rank());
    }
    Comparator<Integer> outerFirst = Comparator.comparingLong(axis -> -Math.abs(strides.get(axis)));
    return MemoryFormat.ordered(
        Permutation.of(
            IntStream.range(0, rank())
                .boxed()
                .sorted(outerFirst)
                .mapToInt(axis -> axis)
                .toArray()));
  }

  public Layout with(ElementType newType) {
    return new Layout(newType, shape, strides, offset, block);
  }

  public Layout at(long newOffset) {
    return new Layout(type, shape, strides, newOffset, block);
  }

  public Layout transposed(Permutation order) {
    return with(view().picked(order.toList()));
  }

  public Layout sliced(int axis, long start, long count, long step) {
    return with(view().sliced(axis, start, count, step));
  }

  /** Broadcasts to {@code target}, which may have more axes. */
  public Layout expanded(Dims target) {
    return with(view().expanded(target.toList()));
  }

  /** Undoes broadcasting: an axis that repeats one element gets size 1. */
  public Layout compacted() {
    Dims sizes =
        Dims.generate(
            rank(),
            axis -> strides.get(axis) == 0 ? Math.min(1, shape.get(axis)) : shape.get(axis));
    return new Layout(type, sizes, strides, offset, block);
  }

  /** Returns the same elements in row-major order under {@code target}, if strides can say so. */
  public Optional<Layout> reshaped(Dims target) {
    if (target.equals(shape)) {
      return Optional.of(this);
    }
    if (isBlocked()) {
      return Optional.empty();
    }
    if (count() == 0) {
      return Optional.of(rowMajor(type, target));
    }
    return view().reshaped(target.toList()).map(this::with);
  }

  /** Prints the type and how its elements lie, such as {@code f32[1, 8, 4, 4] channels-last}. */
  @Override
  public String toString() {
    MemoryFormat format = format();
    String gaps = broadcasts() ? " (broadcast)" : is(format) ? "" : " (strided)";
    return type.toString() + shape + (rank() == 0 ? "" : " " + format + gaps);
  }

  private StridedView<Long> view() {
    if (isBlocked()) {
      throw new IllegalStateException(this + " has no views");
    }
    return new StridedView<>(SizeArithmetic.NUMBERS, offset, shape.toList(), strides.toList());
  }

  private Layout with(StridedView<Long> view) {
    return new Layout(type, Dims.of(view.shape()), Dims.of(view.strides()), view.offset(), 1);
  }

  /** The axes whose strides matter. */
  private IntStream longAxes() {
    return IntStream.range(0, rank()).filter(axis -> shape.get(axis) > 1);
  }

  private boolean descendsIn(Permutation order) {
    long outer = Long.MAX_VALUE;
    for (int position = 0; position < rank(); position++) {
      int axis = order.get(position);
      if (shape.get(axis) > 1) {
        if (Math.abs(strides.get(axis)) > outer) {
          return false;
        }
        outer = Math.abs(strides.get(axis));
      }
    }
    return true;
  }
}
