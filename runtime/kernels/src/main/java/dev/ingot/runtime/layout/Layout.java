package dev.ingot.runtime.layout;

import dev.ingot.ir.view.Permutation;
import dev.ingot.ir.view.SizeArithmetic;
import dev.ingot.ir.view.StridedView;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Where a tensor's elements lie on the CPU: a {@link StridedView}, or channels in blocks. A blocked
 * layout is always dense, and has no views.
 *
 * @param strides in elements
 * @param symOffset of the first element, in elements
 * @param block as in {@link MemoryFormat}
 */
public record Layout(ElementType type, Dims shape, Dims strides, SymInt symOffset, int block) {
  private static final SizeArithmetic<SymInt> SIZES =
      new SizeArithmetic<>(SymInt.ZERO, SymInt.ONE, SymInt::plus, SymInt::times);

  public Layout(ElementType type, Dims shape, Dims strides, long offset, int block) {
    this(type, shape, strides, SymInt.of(offset), block);
  }

  public static Layout rowMajor(ElementType type, Dims shape) {
    return MemoryFormat.rowMajor(shape.rank()).of(type, shape);
  }

  public int rank() {
    return shape.rank();
  }

  public long offset() {
    return symOffset.longValue();
  }

  public long count() {
    return shape.product();
  }

  public SymInt symCount() {
    return shape.symProduct();
  }

  public boolean isEmpty() {
    return shape.hasZero();
  }

  /** Returns the bytes of a dense layout, with the padding of its blocks. */
  public long bytes() {
    return symBytes().longValue();
  }

  public SymInt symBytes() {
    Dims padded = isBlocked() ? shape.with(1, format().blocks(shape.get(1)) * block) : shape;
    return padded.symProduct().times(type.bytes());
  }

  /** Returns the layout of one call, in which nothing is symbolic. */
  public Layout resolved(SizeValues sizes) {
    return new Layout(type, sizes.of(shape), sizes.of(strides), sizes.of(symOffset), block);
  }

  public boolean isBlocked() {
    return block > 1;
  }

  /** Tells whether several positions share an element. */
  public boolean broadcasts() {
    for (int axis = 0; axis < rank(); axis++) {
      if (shape.exceeds(axis, 1) && strides.has(axis, 0)) {
        return true;
      }
    }
    return false;
  }

  /** Tells whether each axis steps forward over all of the axes inside it, as oneDNN demands. */
  public boolean isNested() {
    Permutation order = format().order();
    SymInt inner = SymInt.ONE;
    for (int position = rank() - 1; position >= 0 && !isBlocked(); position--) {
      int axis = order.get(position);
      if (shape.exceeds(axis, 1)) {
        if (strides.sym(axis).isLessThan(inner)) {
          return false;
        }
        inner = strides.sym(axis).times(shape.sym(axis));
      }
    }
    return true;
  }

  /** Gives the axes of size 1, whose strides are arbitrary, the ones that oneDNN expects. */
  public Layout normalized() {
    if (is(format())) {
      return format().of(type, shape).at(symOffset);
    }
    SymInt span =
        longAxes()
            .mapToObj(axis -> strides.sym(axis).times(shape.sym(axis)))
            .reduce(SymInt::max)
            .orElse(SymInt.ONE);
    Dims settled =
        Dims.generateSymbolic(rank(), axis -> shape.exceeds(axis, 1) ? strides.sym(axis) : span);
    return new Layout(type, shape, settled, symOffset, block);
  }

  /** Tells whether the elements lie exactly as {@code format} puts them, from the offset on. */
  public boolean is(MemoryFormat format) {
    Dims dense = format.of(type, shape).strides;
    for (int axis = 0; axis < rank(); axis++) {
      if (shape.exceeds(axis, 1) && !strides.sym(axis).is(dense.sym(axis))) {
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
    Comparator<Integer> outerFirst =
        (a, b) -> SymInt.compare(strides.sym(b).abs(), strides.sym(a).abs());
    return MemoryFormat.ordered(
        Permutation.of(
            IntStream.range(0, rank())
                .boxed()
                .sorted(outerFirst)
                .mapToInt(axis -> axis)
                .toArray()));
  }

  public Layout with(ElementType newType) {
    return new Layout(newType, shape, strides, symOffset, block);
  }

  public Layout at(long newOffset) {
    return at(SymInt.of(newOffset));
  }

  public Layout at(SymInt newOffset) {
    return new Layout(type, shape, strides, newOffset, block);
  }

  public Layout transposed(Permutation order) {
    return with(view().picked(order.toList()));
  }

  public Layout sliced(int axis, long start, long count, long step) {
    return sliced(axis, SymInt.of(start), SymInt.of(count), step);
  }

  public Layout sliced(int axis, SymInt start, SymInt count, long step) {
    return with(view().sliced(axis, start, count, SymInt.of(step)));
  }

  /** Broadcasts to {@code target}, which may have more axes. */
  public Layout expanded(Dims target) {
    return with(view().expanded(target.toList()));
  }

  /** Undoes broadcasting: an axis that repeats one element gets size 1. */
  public Layout compacted() {
    if (!broadcasts()) {
      return this;
    }
    Dims sizes =
        Dims.generateSymbolic(
            rank(),
            axis -> strides.has(axis, 0) && shape.exceeds(axis, 1) ? SymInt.ONE : shape.sym(axis));
    return new Layout(type, sizes, strides, symOffset, block);
  }

  /** Returns the same elements in row-major order under {@code target}, if strides can say so. */
  public Optional<Layout> reshaped(Dims target) {
    if (target.equals(shape)) {
      return Optional.of(this);
    }
    if (isBlocked()) {
      return Optional.empty();
    }
    if (isEmpty()) {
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

  private StridedView<SymInt> view() {
    if (isBlocked()) {
      throw new IllegalStateException(this + " has no views");
    }
    return new StridedView<>(SIZES, symOffset, shape.toList(), strides.toList());
  }

  private Layout with(StridedView<SymInt> view) {
    return new Layout(
        type, Dims.symbolic(view.shape()), Dims.symbolic(view.strides()), view.offset(), 1);
  }

  /** The axes whose strides matter. */
  private IntStream longAxes() {
    return IntStream.range(0, rank()).filter(axis -> shape.exceeds(axis, 1));
  }

  private boolean descendsIn(Permutation order) {
    SymInt outer = null;
    for (int position = 0; position < rank(); position++) {
      int axis = order.get(position);
      if (shape.exceeds(axis, 1)) {
        SymInt stride = strides.sym(axis).abs();
        if (outer != null && outer.isLessThan(stride)) {
          return false;
        }
        outer = stride;
      }
    }
    return true;
  }
}
