package dev.ingot.ir.view;

import dev.ingot.ir.list.Lists;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Optional;

/**
 * Maps each position of a tensor to an element of some storage: the offset, plus each coordinate
 * times its axis's stride. A stride may be negative, or zero to broadcast. The stride of an axis of
 * size 1 is arbitrary.
 *
 * @param <S> a size: a number or a symbolic expression
 */
public record StridedView<S>(
    SizeArithmetic<S> arithmetic, S offset, List<S> shape, List<S> strides) {
  /** Neighbouring axes whose elements are evenly spaced, as those of one axis are. */
  private record Run<S>(S size, S stride) {}

  public StridedView {
    shape = List.copyOf(shape);
    strides = List.copyOf(strides);
  }

  /** Lays out a tensor without gaps, with the axes in {@code order} from the outermost on. */
  public static <S> StridedView<S> dense(
      SizeArithmetic<S> arithmetic, List<S> shape, List<Integer> order) {
    List<S> strides = new ArrayList<>(shape);
    S stride = arithmetic.one();
    for (int position = order.size() - 1; position >= 0; position--) {
      int axis = order.get(position);
      strides.set(axis, stride);
      stride = arithmetic.times(stride, shape.get(axis));
    }
    return new StridedView<>(arithmetic, arithmetic.zero(), shape, strides);
  }

  public int rank() {
    return shape.size();
  }

  public StridedView<S> at(S newOffset) {
    return with(newOffset, shape, strides);
  }

  /** Transposes to the given axes. An axis that is left out stays at coordinate 0. */
  public StridedView<S> picked(List<Integer> axes) {
    return with(offset, Lists.pick(shape, axes), Lists.pick(strides, axes));
  }

  /** Takes {@code size} positions of one axis, from {@code start} on and {@code step} apart. */
  public StridedView<S> sliced(int axis, S start, S size, S step) {
    S stride = strides.get(axis);
    List<S> newShape = new ArrayList<>(shape);
    List<S> newStrides = new ArrayList<>(strides);
    newShape.set(axis, size);
    newStrides.set(axis, arithmetic.times(stride, step));
    return with(arithmetic.plus(offset, arithmetic.times(start, stride)), newShape, newStrides);
  }

  /** Makes two axes of one, the second of {@code inner} elements. */
  public StridedView<S> split(int axis, S outer, S inner) {
    List<S> newShape = new ArrayList<>(shape);
    List<S> newStrides = new ArrayList<>(strides);
    newShape.set(axis, inner);
    newShape.add(axis, outer);
    newStrides.add(axis, arithmetic.times(strides.get(axis), inner));
    return with(offset, newShape, newStrides);
  }

  /** Broadcasts to {@code target}, which may have more axes. */
  public StridedView<S> expanded(List<S> target) {
    List<S> newStrides =
        new ArrayList<>(Collections.nCopies(target.size() - rank(), arithmetic.zero()));
    for (int axis = 0; axis < rank(); axis++) {
      newStrides.add(arithmetic.isOne(shape.get(axis)) ? arithmetic.zero() : strides.get(axis));
    }
    return with(offset, target, newStrides);
  }

  /**
   * Returns the same elements in row-major order under {@code target}, which has as many, if
   * strides can be proved to do that.
   */
  public Optional<StridedView<S>> reshaped(List<S> target) {
    // From the innermost on, new axes use up one run after another, and none may straddle two.
    Deque<Run<S>> runs = runs();
    List<S> newStrides = new ArrayList<>(target);
    S stride = arithmetic.one();
    S runSize = arithmetic.one();
    S covered = arithmetic.one();
    for (int axis = target.size() - 1; axis >= 0; axis--) {
      S size = target.get(axis);
      if (covered.equals(runSize) && !arithmetic.isOne(size) && !runs.isEmpty()) {
        Run<S> run = runs.removeLast();
        stride = run.stride();
        runSize = run.size();
        covered = arithmetic.one();
      }
      newStrides.set(axis, stride);
      stride = arithmetic.times(stride, size);
      covered = arithmetic.times(covered, size);
    }
    // The outermost run needs no proof: as the counts agree, it has whatever the others leave.
    boolean fits = runs.isEmpty() || (runs.size() == 1 && covered.equals(runSize));
    return fits ? Optional.of(with(offset, target, newStrides)) : Optional.empty();
  }

  /** Tells whether the axes from {@code first} on lie in row-major order, without gaps. */
  public boolean isDenseFrom(int first) {
    Deque<Run<S>> runs = picked(Lists.range(first, rank())).runs();
    return runs.isEmpty() || (runs.size() == 1 && arithmetic.isOne(runs.getLast().stride()));
  }

  /** Returns the longest runs, from the outermost on. */
  private Deque<Run<S>> runs() {
    Deque<Run<S>> runs = new ArrayDeque<>();
    for (int axis = 0; axis < rank(); axis++) {
      S size = shape.get(axis);
      S stride = strides.get(axis);
      if (!arithmetic.isOne(size)) {
        boolean joins =
            !runs.isEmpty() && runs.getLast().stride().equals(arithmetic.times(stride, size));
        runs.add(
            new Run<>(joins ? arithmetic.times(runs.removeLast().size(), size) : size, stride));
      }
    }
    return runs;
  }

  private StridedView<S> with(S newOffset, List<S> newShape, List<S> newStrides) {
    return new StridedView<>(arithmetic, newOffset, newShape, newStrides);
  }
}
