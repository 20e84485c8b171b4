package dev.ingot.runtime.program;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import org.jetbrains.annotations.ApiStatus;

/**
 * A tensor of a recorded program. It has a type and a shape, but no elements yet. Values are equal
 * only to themselves.
 */
@UsedByGeneratedCode
public final class Value {
  private final String name;
  private final ValueType type;
  private final ValueSource origin;
  private final Value root;

  Value(String name, ValueType type, ValueSource origin) {
    this.name = name;
    this.type = type;
    this.origin = origin;
    this.root = origin instanceof ValueSource.Viewed view ? view.base().root : this;
  }

  /** Returns the result of a node that a pass adds to a program. */
  public static Value computed(String name, ValueType type) {
    return new Value(name, type, new ValueSource.Computed());
  }

  static Value scalar(float value) {
    return literal(Float.toString(value), Tensor.scalar(value));
  }

  static Value literal(String name, Tensor elements) {
    ValueType type = new ValueType(elements.elementType(), Dims.of(elements.shape()));
    return new Value(name, type, new ValueSource.Literal(elements));
  }

  public long size(int axis) {
    return symSize(axis).longValue();
  }

  /**
   * As {@link #size}, for the recorder to compute with. The plan may then serve other sizes too.
   */
  public Number symbol(int axis) {
    return symSize(axis);
  }

  @ApiStatus.Internal
  public SymInt symSize(int axis) {
    require(axis >= 0 && axis < rank(), "has no axis %s", axis);
    return shape().sym(axis);
  }

  /** Returns a view whose axis {@code i} is this value's axis {@code perm[i]}. */
  public Value transposed(int... perm) {
    Permutation order = Permutation.of(perm);
    require(order.rank() == rank(), "cannot be transposed by %s", order);
    return view(shape().permuted(order), new ValueSource.Transposed(this, order));
  }

  /** Returns a view of the same elements, in row-major order, under another shape. */
  public Value reshaped(long... shape) {
    return reshaped(Dims.of(shape));
  }

  public Value reshaped(Number[] shape) {
    return reshaped(Dims.symbolic(shape));
  }

  private Value reshaped(Dims target) {
    require(
        target.symProduct().is(shape().symProduct()) && !ValueType.hasNegative(target),
        "cannot be reshaped to %s",
        target);
    return view(target, new ValueSource.Reshaped(this));
  }

  /** Returns a view of {@code count} elements along an axis. The step may be negative. */
  public Value sliced(int axis, Number first, Number length, long step) {
    SymInt size = symSize(axis);
    SymInt start = SymInt.of(first);
    SymInt count = SymInt.of(length);
    require(
        count.is(0) || (count.exceeds(0) && step != 0 && liesWithin(size, start, count, step)),
        "has no %s elements from %s in steps of %s along axis %s",
        count,
        start,
        step,
        axis);
    return view(
        shape().with(axis, count),
        new ValueSource.Sliced(
            this, axis, count.is(0) ? SymInt.ZERO : start, count.exceeds(1) ? step : 1));
  }

  private static boolean liesWithin(SymInt size, SymInt start, SymInt count, long step) {
    SymInt span = count.minus(SymInt.ONE).times(step);
    return !start.isLessThan(0)
        && start.isLessThan(size)
        && (step > 0 ? span.isLessThan(size.minus(start)) : !start.plus(span).isLessThan(0));
  }

  /** Returns a view that is broadcast to {@code shape}. */
  public Value expanded(long... shape) {
    return expanded(Dims.of(shape));
  }

  public Value expanded(Number[] shape) {
    return expanded(Dims.symbolic(shape));
  }

  private Value expanded(Dims target) {
    require(shape().broadcastsInto(target), "cannot be broadcast to %s", target);
    return view(target, new ValueSource.Expanded(this));
  }

  @ApiStatus.Internal
  public String name() {
    return name;
  }

  public ValueType type() {
    return type;
  }

  @ApiStatus.Internal
  public ElementType elementType() {
    return type.element();
  }

  public Dims shape() {
    return type.shape();
  }

  @ApiStatus.Internal
  public int rank() {
    return shape().rank();
  }

  public ValueSource origin() {
    return origin;
  }

  /** Returns the value under all views, which is this one if it is no view. */
  @ApiStatus.Internal
  public Value root() {
    return root;
  }

  @Override
  public String toString() {
    return name + " (" + type + ")";
  }

  private Value view(Dims shape, ValueSource.Viewed view) {
    return new Value(name, type.with(shape), view);
  }

  @SuppressWarnings("AnnotateFormatMethod") // Its annotation would be one more dependency.
  private void require(boolean holds, String fault, Object... details) {
    if (!holds) {
      throw new IngotException(this + " " + fault.formatted(details));
    }
  }
}
