package dev.ingot.codegen.cuda;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * A value on the GPU: its backing, and the strides by which its axes run through that. Sizes and
 * strides may be symbolic, so every layout is settled when the model is compiled.
 */
record View(Backing backing, ElementType element, Dim offset, List<Dim> shape, List<Dim> strides) {
  /** How many floats one load or store moves at best. */
  static final int VECTOR = 4;

  /** Lays out a whole buffer, with the axes in {@code order} from the outermost on. */
  static View dense(Backing backing, ElementType element, List<Dim> shape, List<Integer> order) {
    Dim[] strides = new Dim[shape.size()];
    Dim stride = Dim.ONE;
    for (int i = order.size() - 1; i >= 0; i--) {
      strides[order.get(i)] = stride;
      stride = stride.times(shape.get(order.get(i)));
    }
    return new View(backing, element, Dim.ZERO, shape, List.of(strides));
  }

  static View rowMajor(Backing backing, ElementType element, List<Dim> shape) {
    return dense(backing, element, shape, axes(0, shape.size()));
  }

  static List<Integer> axes(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }

  /** Returns the axes of {@code [batch, channels, spatial...]} with the channels last. */
  static List<Integer> channelsLast(int rank) {
    return Lists.concat(Lists.concat(List.of(0), axes(2, rank)), List.of(1));
  }

  static boolean isWholeVectors(Dim size) {
    return isMultiple(size, VECTOR);
  }

  static boolean isMultiple(Dim size, int factor) {
    return size.is(0) || size.dividedExactly(Dim.of(factor)).isPresent();
  }

  boolean inHalves() {
    return backing instanceof Backing.Buffer buffer && buffer.halves();
  }

  /** Returns the C++ type of the elements as memory holds them. */
  String storedType() {
    return inHalves() ? "f16" : element.toString();
  }

  int rank() {
    return shape.size();
  }

  Dim count() {
    return Dim.product(shape);
  }

  /** Returns the axes from the longest stride to the shortest. */
  List<Integer> order() {
    return axes(0, rank()).stream()
        .sorted(Comparator.comparingDouble(axis -> -Math.abs(Estimate.of(strides.get(axis)))))
        .toList();
  }

  /** Tells whether the axes from {@code first} on lie in memory as one, without gaps. */
  boolean isDenseFrom(int first) {
    Dim expected = Dim.ONE;
    for (int axis = rank() - 1; axis >= first; axis--) {
      if (!shape.get(axis).is(1) && !strides.get(axis).equals(expected)) {
        return false;
      }
      expected = expected.times(shape.get(axis));
    }
    return true;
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
        && strides.get(axis).is(1)
        && isMultiple(offset, run)
        && axes(0, rank()).stream()
            .allMatch(
                other ->
                    other == axis || shape.get(other).is(1) || isMultiple(strides.get(other), run));
  }

  /** Tells whether {@code init} knows the elements. */
  boolean isConstant() {
    return backing instanceof Backing.Buffer buffer
        && buffer.constant()
        && offset.isConstant()
        && Lists.concat(shape, strides).stream().allMatch(Dim::isConstant);
  }

  View with(Dim newOffset, List<Dim> newShape, List<Dim> newStrides) {
    return new View(backing, element, newOffset, List.copyOf(newShape), List.copyOf(newStrides));
  }

  /** Picks axes in a new order. One that is left out stays at its first position. */
  View picked(List<Integer> axes) {
    return with(
        offset, axes.stream().map(shape::get).toList(), axes.stream().map(strides::get).toList());
  }

  View sliced(int axis, Dim start, Dim size, int step) {
    List<Dim> newShape = new ArrayList<>(shape);
    List<Dim> newStrides = new ArrayList<>(strides);
    newShape.set(axis, size);
    newStrides.set(axis, strides.get(axis).times(step));
    return with(offset.plus(start.times(strides.get(axis))), newShape, newStrides);
  }

  /** Makes two axes of one, the second of {@code inner} elements. */
  View split(int axis, Dim outer, Dim inner) {
    List<Dim> newShape = new ArrayList<>(shape);
    List<Dim> newStrides = new ArrayList<>(strides);
    newShape.set(axis, inner);
    newShape.add(axis, outer);
    newStrides.add(axis, strides.get(axis).times(inner));
    return with(offset, newShape, newStrides);
  }

  View expanded(List<Dim> target) {
    List<Dim> newStrides = new ArrayList<>(Collections.nCopies(target.size() - rank(), Dim.ZERO));
    for (int axis = 0; axis < rank(); axis++) {
      newStrides.add(shape.get(axis).is(1) ? Dim.ZERO : strides.get(axis));
    }
    return with(offset, target, newStrides);
  }

  /** Returns the same elements under another shape, if strides can be proved to do that. */
  Optional<View> reshaped(List<Dim> target) {
    Deque<Run> runs = runs();
    if (runs.size() <= 1) {
      Dim unit = runs.isEmpty() ? Dim.ONE : runs.peek().stride();
      List<Dim> dense = rowMajor(backing, element, target).strides;
      return Optional.of(with(offset, target, dense.stream().map(unit::times).toList()));
    }
    Dim[] newStrides = new Dim[target.size()];
    Dim covered = Dim.ONE;
    for (int axis = target.size() - 1; axis >= 0; axis--) {
      Run run = runs.peekLast();
      if (run == null && !target.get(axis).is(1)) {
        return Optional.empty();
      }
      newStrides[axis] = run == null ? Dim.ZERO : run.stride().times(covered);
      covered = covered.times(target.get(axis));
      if (run != null && covered.equals(run.size())) {
        runs.removeLast();
        covered = Dim.ONE;
      }
    }
    return runs.isEmpty()
        ? Optional.of(with(offset, target, List.of(newStrides)))
        : Optional.empty();
  }

  /** Neighbouring axes that lie in memory as one. */
  private record Run(Dim size, Dim stride) {}

  private Deque<Run> runs() {
    Deque<Run> runs = new ArrayDeque<>();
    for (int axis = 0; axis < rank(); axis++) {
      Dim size = shape.get(axis);
      if (!size.is(1)) {
        Run outer = runs.peekLast();
        boolean joins = outer != null && outer.stride().equals(strides.get(axis).times(size));
        runs.add(new Run(joins ? runs.removeLast().size().times(size) : size, strides.get(axis)));
      }
    }
    return runs;
  }
}
