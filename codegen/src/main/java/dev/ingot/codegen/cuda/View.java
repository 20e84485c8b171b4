package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.view.SizeArithmetic;
import dev.ingot.ir.view.StridedView;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * A value on the GPU: its backing, and the strides by which its axes run through that. Sizes and
 * strides may be symbolic, so every layout is settled when the model is compiled.
 */
record View(Backing backing, ElementType element, StridedView<Dim> layout) {
  /** How many floats one load or store moves at best. */
  static final int VECTOR = 4;

  /** Lays out a whole buffer, with the axes in {@code order} from the outermost on. */
  static View dense(Backing backing, ElementType element, List<Dim> shape, List<Integer> order) {
    return new View(
        backing, computed(element), StridedView.dense(SizeArithmetic.symbolic(), shape, order));
  }

  static View rowMajor(Backing backing, ElementType element, List<Dim> shape) {
    return dense(backing, element, shape, Lists.range(0, shape.size()));
  }

  /** Returns the type in which kernels compute with such elements. */
  static ElementType computed(ElementType element) {
    return element.isHalf() ? ElementType.F32 : element;
  }

  static boolean isWholeVectors(Dim size) {
    return isMultiple(size, VECTOR);
  }

  static boolean isMultiple(Dim size, int factor) {
    return size.is(0) || size.dividedExactly(Dim.of(factor)).isPresent();
  }

  /** Returns the type of the elements as memory holds them. */
  ElementType storedType() {
    return backing instanceof Backing.Buffer buffer ? buffer.stored() : element;
  }

  Dim offset() {
    return layout.offset();
  }

  List<Dim> shape() {
    return layout.shape();
  }

  List<Dim> strides() {
    return layout.strides();
  }

  int rank() {
    return layout.rank();
  }

  Dim count() {
    return Dim.product(shape());
  }

  /** Returns the axes from the longest stride to the shortest. */
  List<Integer> order() {
    return Lists.range(0, rank()).stream()
        .sorted(Comparator.comparingDouble(axis -> -Math.abs(Estimate.of(strides().get(axis)))))
        .toList();
  }

  boolean isDenseFrom(int first) {
    return layout.isDenseFrom(first);
  }

  /** Tells whether each four floats along {@code axis} can be moved by one aligned access. */
  boolean hasVectorsAlong(int axis) {
    return isAlignedAlong(axis, VECTOR);
  }

  /**
   * Tells whether floats are neighbours along {@code axis}, and all such rows start at multiples of
   * {@code run}.
   */
  boolean isAlignedAlong(int axis, int run) {
    return backing instanceof Backing.Buffer
        && element == ElementType.F32
        && strides().get(axis).is(1)
        && isMultiple(offset(), run)
        && Lists.range(0, rank()).stream()
            .allMatch(
                other ->
                    other == axis
                        || shape().get(other).is(1)
                        || isMultiple(strides().get(other), run));
  }

  /** Tells whether {@code init} knows the elements. */
  boolean isConstant() {
    return backing instanceof Backing.Buffer buffer
        && buffer.constant()
        && offset().isConstant()
        && Lists.concat(shape(), strides()).stream().allMatch(Dim::isConstant);
  }

  View at(Dim offset) {
    return with(layout.at(offset));
  }

  View picked(List<Integer> axes) {
    return with(layout.picked(axes));
  }

  View sliced(int axis, Dim start, Dim size, int step) {
    return with(layout.sliced(axis, start, size, Dim.of(step)));
  }

  View split(int axis, Dim outer, Dim inner) {
    return with(layout.split(axis, outer, inner));
  }

  /** Broadcasts to {@code target}. A symbolic size that is 1 in a call then has a stride of 0. */
  View stretched(List<Dim> target) {
    List<Dim> sizes = Dim.toRank(layout.shape(), target.size());
    List<Dim> strides = new ArrayList<>(layout.expanded(target).strides());
    for (int axis = 0; axis < sizes.size(); axis++) {
      if (!sizes.get(axis).equals(target.get(axis))) {
        Dim moves = sizes.get(axis).plus(-1).max(Dim.ZERO).min(Dim.ONE);
        strides.set(axis, strides.get(axis).times(moves));
      }
    }
    return with(new StridedView<>(layout.arithmetic(), layout.offset(), target, strides));
  }

  Optional<View> reshaped(List<Dim> target) {
    return layout.reshaped(target).map(this::with);
  }

  private View with(StridedView<Dim> newLayout) {
    return new View(backing, element, newLayout);
  }
}
