package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A typed expression over given values. An op states its gradient as one, and a {@link Composite}
 * its meaning, so ops need to know nothing of graphs.
 */
public final class Formula {
  /** The gradient of an operand on which the result depends only in steps. */
  static final Formula ZERO = of(0);

  private final Form form;
  private final List<Formula> arguments;
  private final TensorType type;

  private sealed interface Form {}

  private record Given(int index) implements Form {}

  private record Literal(float value) implements Form {}

  private record Applied(OpCall call) implements Form {}

  private Formula(Form form, List<Formula> arguments, TensorType type) {
    this.form = form;
    this.arguments = arguments;
    this.type = type;
  }

  /** Stands for the value at {@code index} among those that {@link #build} is given. */
  static Formula given(int index, TensorType type) {
    return new Formula(new Given(index), List.of(), type);
  }

  /** Returns the {@linkplain Op#definition definition} of a call, over its operands. */
  public static Optional<Formula> defining(OpCall call, List<TensorType> operands) {
    return call.op()
        .definition(
            call,
            IntStream.range(0, operands.size()).mapToObj(i -> given(i, operands.get(i))).toList());
  }

  static Formula of(double value) {
    return new Formula(new Literal((float) value), List.of(), TensorType.of(ElementType.F32));
  }

  /** Returns a size as a scalar. */
  static Formula of(Dim size, ElementType element) {
    if (size.isConstant() && element == ElementType.F32) {
      return of((double) size.value());
    }
    OpCall sizes =
        OpCall.of(Sequence.SIZES)
            .with(Sequence.VALUES, List.of(size))
            .with(Attributes.TYPE, ElementType.I64);
    return call(sizes, List.of()).reshaped(List.of()).as(element);
  }

  static Formula iota(Dim size) {
    return call(OpCall.of(Sequence.IOTA).with(Attributes.SIZE, size), List.of());
  }

  static Formula call(OpCall call, List<Formula> arguments) {
    List<Operand> operands =
        arguments.stream().map(formula -> new Operand("a formula", formula.type)).toList();
    return new Formula(new Applied(call), arguments, call.infer(operands, unproved -> {}));
  }

  /** Tells whether this gradient is known to be zero, and can be left out of a sum. */
  public boolean isZero() {
    return this == ZERO;
  }

  /**
   * Makes the formula of any kind of value.
   *
   * @param given for a gradient: the call's operands, its result, and that result's gradient
   */
  public <T> T build(
      List<T> given, Function<Float, T> literal, BiFunction<OpCall, List<T>, T> apply) {
    Map<Formula, T> built = new HashMap<>();
    Deque<Formula> pending = new ArrayDeque<>(List.of(this));
    while (!pending.isEmpty()) {
      Formula formula = pending.element();
      List<Formula> missing =
          formula.arguments.stream().filter(argument -> !built.containsKey(argument)).toList();
      missing.forEach(pending::push);
      if (missing.isEmpty() && !built.containsKey(pending.pop())) {
        built.put(
            formula,
            formula.form instanceof Applied applied
                ? apply.apply(applied.call(), formula.arguments.stream().map(built::get).toList())
                : formula.form instanceof Given leaf
                    ? given.get(leaf.index())
                    : literal.apply(((Literal) formula.form).value()));
      }
    }
    return Objects.requireNonNull(built.get(this));
  }

  /** Returns the outermost call, unless this is a number or a given value. */
  public Optional<OpCall> outermost() {
    return form instanceof Applied applied ? Optional.of(applied.call()) : Optional.empty();
  }

  /** Returns the operands of the {@linkplain #outermost outermost call}. */
  public List<Formula> arguments() {
    return arguments;
  }

  /** Returns the number that this is, if it is one. */
  public Optional<Float> literal() {
    return form instanceof Literal literal ? Optional.of(literal.value()) : Optional.empty();
  }

  List<Dim> shape() {
    return type.shape();
  }

  ElementType element() {
    return type.element();
  }

  int rank() {
    return type.rank();
  }

  Dim size(int axis) {
    return type.size(axis);
  }

  /** Applies {@code call} to this and the {@code others}. */
  Formula then(OpCall call, Formula... others) {
    return call(call, Lists.concat(List.of(this), List.of(others)));
  }

  Formula then(Op op, Formula... others) {
    return then(OpCall.of(op), others);
  }

  Formula plus(Formula other) {
    return then(Binary.ADD, other);
  }

  Formula plus(double value) {
    return plus(of(value));
  }

  Formula minus(Formula other) {
    return then(Binary.SUB, other);
  }

  Formula times(Formula other) {
    return then(Binary.MUL, other);
  }

  Formula times(double value) {
    return times(of(value));
  }

  Formula over(Formula other) {
    return then(Binary.DIV, other);
  }

  /** Returns {@code value} less this. */
  Formula from(double value) {
    return of(value).minus(this);
  }

  Formula squared() {
    return times(this);
  }

  /** Returns this where {@code control} is above zero, and zero elsewhere. */
  Formula gate(Formula control) {
    return then(Binary.GATE, control);
  }

  /** Returns one where this equals {@code other}, and zero elsewhere. */
  Formula matches(Formula other) {
    return then(Binary.EQUAL, other).as(ElementType.F32);
  }

  Formula as(ElementType element) {
    return element == type.element()
        ? this
        : then(OpCall.of(Conversion.CAST).with(Attributes.TYPE, element));
  }

  Formula reduced(Reduce reduce, List<Integer> axes) {
    return axes.isEmpty() ? this : then(OpCall.of(reduce).with(Attributes.AXES, axes));
  }

  Formula along(Op op, int axis) {
    return op instanceof Reduce reduce
        ? reduced(reduce, List.of(axis))
        : then(OpCall.of(op).with(Attributes.AXIS, axis));
  }

  Formula reshaped(List<Dim> shape) {
    return shape.equals(shape()) ? this : then(OpCall.reshape(shape));
  }

  Formula expanded(List<Dim> shape) {
    return shape.equals(shape())
        ? this
        : then(OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, shape));
  }

  Formula transposed(List<Integer> perm) {
    return Permutation.isIdentity(perm) ? this : then(OpCall.transpose(perm));
  }

  /** Swaps the last two axes. */
  Formula matrixTransposed() {
    return transposed(Permutation.swapLast(rank()).toList());
  }

  Formula sliced(int axis, Dim start, Dim size, int step) {
    return start.is(0) && size.equals(size(axis)) && step == 1
        ? this
        : then(
            OpCall.of(Movement.SLICE)
                .with(Attributes.AXIS, axis)
                .with(Movement.START, start)
                .with(Attributes.SIZE, size)
                .with(Movement.STEP, step));
  }

  /** Takes off what {@code pads} would add to the last axes: all begins, then all ends. */
  Formula cropped(List<Dim> pads) {
    int count = pads.size() / 2;
    Formula inner = this;
    for (int i = 0; i < count; i++) {
      int axis = rank() - count + i;
      inner =
          inner.sliced(
              axis, pads.get(i), size(axis).minus(pads.get(i)).minus(pads.get(count + i)), 1);
    }
    return inner;
  }

  /**
   * Undoes a broadcast: sums the axes that {@code shape} lacks, and stretches those that this does.
   */
  Formula fitted(List<Dim> shape) {
    List<Dim> raised = Dim.toRank(shape, Math.max(rank(), shape.size()));
    List<Dim> own = Dim.toRank(shape(), raised.size());
    List<Integer> summed =
        IntStream.range(0, own.size())
            .filter(axis -> raised.get(axis).is(1) && !own.get(axis).is(1))
            .boxed()
            .toList();
    return reshaped(own).reduced(Reduce.REDUCE_SUM, summed).expanded(raised).reshaped(shape);
  }

  /** Undoes a gather: adds each slice to the place on an axis of {@code size} that it came from. */
  Formula scattered(Formula indices, int axis, Dim size) {
    List<Integer> axes = Lists.range(0, rank());
    int end = axis + indices.rank();
    List<Integer> others = Lists.concat(axes.subList(0, axis), Lists.from(axes, end));
    List<Dim> slice = Lists.pick(shape(), others);
    Formula sums =
        of(0)
            .expanded(Lists.concat(List.of(size), slice))
            .then(
                OpCall.of(Indexing.SCATTER_ND).with(Indexing.UPDATE, Indexing.Update.ADD),
                indices.reshaped(Lists.concat(indices.shape(), List.of(Dim.ONE))),
                transposed(Lists.concat(axes.subList(axis, end), others)));
    List<Integer> back = new ArrayList<>(Lists.from(Lists.range(0, sums.rank()), 1));
    back.add(axis, 0);
    return sums.transposed(back);
  }
}
