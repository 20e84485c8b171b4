package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * A typed formula over one call's operands, its result and the gradient of that result. An op
 * states its gradient as one, and so needs to know nothing of graphs.
 */
public final class Term {
  /** The gradient of an operand on which the result depends only in steps. */
  static final Term ZERO = of(0);

  private final Form form;
  private final List<Term> arguments;
  private final TensorType type;

  private sealed interface Form {}

  private record Given(int index) implements Form {}

  private record Literal(float value) implements Form {}

  private record Applied(Call call) implements Form {}

  private Term(Form form, List<Term> arguments, TensorType type) {
    this.form = form;
    this.arguments = arguments;
    this.type = type;
  }

  /** Stands for the value at {@code index} among those that {@link #build} is given. */
  static Term given(int index, TensorType type) {
    return new Term(new Given(index), List.of(), type);
  }

  static Term of(double value) {
    return new Term(new Literal((float) value), List.of(), TensorType.of(ElementType.F32));
  }

  /** Returns a size as a scalar. */
  static Term of(Dim size, ElementType element) {
    if (size.isConstant() && element == ElementType.F32) {
      return of((double) size.value());
    }
    Call sizes =
        Call.of(Sequence.SIZES)
            .with(Sequence.VALUES, List.of(size))
            .with(Attributes.TYPE, ElementType.I64);
    return call(sizes, List.of()).reshaped(List.of()).as(element);
  }

  static Term iota(Dim size) {
    return call(Call.of(Sequence.IOTA).with(Attributes.SIZE, size), List.of());
  }

  private static Term call(Call call, List<Term> arguments) {
    List<Operand> operands =
        arguments.stream().map(term -> new Operand("a term", term.type)).toList();
    return new Term(new Applied(call), arguments, call.infer(operands, unproved -> {}));
  }

  /** Tells whether this gradient is known to be zero, and can be left out of a sum. */
  public boolean isZero() {
    return this == ZERO;
  }

  /**
   * Makes the formula of any kind of value.
   *
   * @param given the call's operands, then its result, then the gradient of its result
   */
  public <T> T build(
      List<T> given, Function<Float, T> literal, BiFunction<Call, List<T>, T> apply) {
    Map<Term, T> built = new HashMap<>();
    Deque<Term> pending = new ArrayDeque<>(List.of(this));
    while (!pending.isEmpty()) {
      Term term = pending.element();
      List<Term> missing =
          term.arguments.stream().filter(argument -> !built.containsKey(argument)).toList();
      missing.forEach(pending::push);
      if (missing.isEmpty() && !built.containsKey(pending.pop())) {
        built.put(
            term,
            term.form instanceof Applied applied
                ? apply.apply(applied.call(), term.arguments.stream().map(built::get).toList())
                : term.form instanceof Given leaf
                    ? given.get(leaf.index())
                    : literal.apply(((Literal) term.form).value()));
      }
    }
    return Objects.requireNonNull(built.get(this));
  }

  List<Dim> shape() {
    return type.shape();
  }

  int rank() {
    return type.rank();
  }

  Dim size(int axis) {
    return type.size(axis);
  }

  /** Applies {@code call} to this and the {@code others}. */
  Term then(Call call, Term... others) {
    return call(call, Shapes.concat(List.of(this), List.of(others)));
  }

  Term then(Op op, Term... others) {
    return then(Call.of(op), others);
  }

  Term plus(Term other) {
    return then(Binary.ADD, other);
  }

  Term plus(double value) {
    return plus(of(value));
  }

  Term minus(Term other) {
    return then(Binary.SUB, other);
  }

  Term times(Term other) {
    return then(Binary.MUL, other);
  }

  Term times(double value) {
    return times(of(value));
  }

  Term over(Term other) {
    return then(Binary.DIV, other);
  }

  /** Returns {@code value} less this. */
  Term from(double value) {
    return of(value).minus(this);
  }

  Term squared() {
    return times(this);
  }

  /** Returns this where {@code control} is above zero, and zero elsewhere. */
  Term gate(Term control) {
    return then(Binary.GATE, control);
  }

  /** Returns one where this equals {@code other}, and zero elsewhere. */
  Term matches(Term other) {
    return then(Binary.EQUAL, other).as(ElementType.F32);
  }

  Term as(ElementType element) {
    return element == type.element()
        ? this
        : then(Call.of(Conversion.CAST).with(Attributes.TYPE, element));
  }

  Term reduced(Reduce reduce, List<Integer> axes) {
    return axes.isEmpty() ? this : then(Call.of(reduce).with(Attributes.AXES, axes));
  }

  Term along(Op op, int axis) {
    return op instanceof Reduce reduce
        ? reduced(reduce, List.of(axis))
        : then(Call.of(op).with(Attributes.AXIS, axis));
  }

  Term reshaped(List<Dim> shape) {
    return shape.equals(shape()) ? this : then(Call.reshape(shape));
  }

  Term expanded(List<Dim> shape) {
    return shape.equals(shape())
        ? this
        : then(Call.of(Movement.EXPAND).with(Attributes.SHAPE, shape));
  }

  Term transposed(List<Integer> perm) {
    return Permutations.isIdentity(perm) ? this : then(Call.transpose(perm));
  }

  Term sliced(int axis, Dim start, Dim size, int step) {
    return start.is(0) && size.equals(size(axis)) && step == 1
        ? this
        : then(
            Call.of(Movement.SLICE)
                .with(Attributes.AXIS, axis)
                .with(Movement.START, start)
                .with(Attributes.SIZE, size)
                .with(Movement.STEP, step));
  }

  /** Takes off what {@code pads} would add to the last axes: all begins, then all ends. */
  Term cropped(List<Dim> pads) {
    int count = pads.size() / 2;
    Term inner = this;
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
  Term fitted(List<Dim> shape) {
    List<Dim> raised = Shapes.toRank(shape, Math.max(rank(), shape.size()));
    List<Dim> own = Shapes.toRank(shape(), raised.size());
    List<Integer> summed =
        IntStream.range(0, own.size())
            .filter(axis -> raised.get(axis).is(1) && !own.get(axis).is(1))
            .boxed()
            .toList();
    return reshaped(own).reduced(Reduce.REDUCE_SUM, summed).expanded(raised).reshaped(shape);
  }

  /** Undoes a gather: adds each slice to the place on an axis of {@code size} that it came from. */
  Term scattered(Term indices, int axis, Dim size) {
    List<Integer> axes = Permutations.identity(rank());
    int end = axis + indices.rank();
    List<Integer> others = Shapes.concat(axes.subList(0, axis), Shapes.from(axes, end));
    List<Dim> slice = Permutations.apply(others, shape());
    Term sums =
        of(0)
            .expanded(Shapes.concat(List.of(size), slice))
            .then(
                Call.of(Indexing.SCATTER_ND).with(Indexing.UPDATE, Indexing.Update.ADD),
                indices.reshaped(Shapes.concat(indices.shape(), List.of(Dim.ONE))),
                transposed(Shapes.concat(axes.subList(axis, end), others)));
    List<Integer> back = new ArrayList<>(Shapes.from(Permutations.identity(sums.rank()), 1));
    back.add(axis, 0);
    return sums.transposed(back);
  }
}
