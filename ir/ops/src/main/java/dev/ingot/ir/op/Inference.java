package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** A call that is being typed. Each check takes the words that follow "conv expects". */
public final class Inference {
  /** Of two sizes that must be equal, the result takes the simpler, whichever came first. */
  private static final Comparator<Dim> SIMPLEST =
      Comparator.comparing((Dim size) -> !size.isConstant())
          .thenComparing(size -> size.toString().length())
          .thenComparing(Dim::toString);

  private final OpCall call;
  private final List<Operand> operands;
  private final Consumer<Requirement> unproved;

  Inference(OpCall call, List<Operand> operands, Consumer<Requirement> unproved) {
    this.call = call;
    this.operands = operands;
    this.unproved = unproved;
  }

  OpCall call() {
    return call;
  }

  <T> T get(Attribute<T> attribute) {
    return call.get(attribute);
  }

  int count() {
    return operands.size();
  }

  Operand operand(int index) {
    return operands.get(index);
  }

  TensorType type(int index) {
    return operand(index).type();
  }

  /** Returns a per-axis attribute at its full length. */
  <T> List<T> perAxis(Attribute<List<T>> attribute, int length, T usual) {
    List<T> items = get(attribute);
    expect(
        items.isEmpty() || items.size() == length,
        () -> "%d %s, as %s, but has %s".formatted(length, attribute.name(), operand(0), items));
    return Lists.orCopies(items, length, usual);
  }

  void expect(boolean holds, Supplier<String> expectation) {
    if (!holds) {
      throw new TypeException(message(expectation));
    }
  }

  /** Returns the type of an operand that must have one of the {@code allowed} element types. */
  TensorType expectElement(int index, List<ElementType> allowed) {
    expect(
        allowed.contains(type(index).element()),
        () ->
            describe(allowed)
                + ", but "
                + operand(index)
                + (type(index).element().isHalf() ? "; cast it to f32" : ""));
    return type(index);
  }

  private static String describe(List<ElementType> types) {
    boolean allIntegers = types.containsAll(ElementTypes.INTEGERS);
    return types.stream()
        .map(type -> allIntegers && type.isInteger() ? "an integer" : type.toString())
        .distinct()
        .collect(Collectors.joining(" or "));
  }

  /** Returns the type of the first operand, where all are {@code f32} or all are {@code f64}. */
  TensorType expectReals() {
    for (int i = 0; i < count(); i++) {
      expectElement(i, ElementTypes.REALS);
      expectSameElement(0, i);
    }
    return type(0);
  }

  /** Returns the type of the first operand, where every operand must be {@code f32}. */
  TensorType expectFloats() {
    for (int i = 0; i < count(); i++) {
      expectElement(i, ElementTypes.FLOAT);
    }
    return type(0);
  }

  /** Expects an operand of {@code f32} to have the given shape, now or at run time. */
  void expectFloats(int index, List<Dim> shape) {
    TensorType type = expectElement(index, ElementTypes.FLOAT);
    Supplier<String> expectation = () -> "the shape " + shape + ", but " + operand(index);
    expect(type.rank() == shape.size(), expectation);
    for (int axis = 0; axis < shape.size(); axis++) {
      expectEqual(type.size(axis), shape.get(axis), expectation);
    }
  }

  void expectSameElement(int first, int second) {
    expect(
        type(first).element() == type(second).element(),
        () -> "one element type, but " + operand(first) + " and " + operand(second));
  }

  void expectRank(int index, int least, int most) {
    int rank = type(index).rank();
    String range = least == most ? "" + least : least + " to " + most;
    expect(rank >= least && rank <= most, () -> "rank " + range + ", but " + operand(index));
  }

  /** Expects an operand to be a vector of {@code size} elements, if it is there at all. */
  void expectVector(int index, Dim size, String role) {
    if (index < count()) {
      Supplier<String> expectation =
          () -> "a %s of %s elements, but %s".formatted(role, size, operand(index));
      expect(type(index).rank() == 1, expectation);
      expectEqual(type(index).size(0), size, expectation);
    }
  }

  /** Expects two sizes to be equal, now or at run time, and returns the simpler. */
  Dim expectEqual(Dim left, Dim right, Supplier<String> expectation) {
    if (!left.equals(right)) {
      expect(!left.isAtLeast(right.plus(1)) && !right.isAtLeast(left.plus(1)), expectation);
      unproved.accept(
          new Requirement(left, Requirement.Relation.EQUAL, right, message(expectation)));
    }
    return SIMPLEST.compare(left, right) <= 0 ? left : right;
  }

  /** Expects {@code left >= right}, now or at run time. */
  void expectAtLeast(Dim left, Dim right, Supplier<String> expectation) {
    if (!left.isAtLeast(right)) {
      expect(!right.isAtLeast(left.plus(1)), expectation);
      unproved.accept(
          new Requirement(left, Requirement.Relation.AT_LEAST, right, message(expectation)));
    }
  }

  /** Returns the shape to which all operands broadcast. */
  List<Dim> broadcastAll() {
    return operands.stream().map(x -> x.type().shape()).reduce(this::broadcast).orElseThrow();
  }

  /** Broadcasts as NumPy does. Only the number 1 stretches, never a symbol that may be 1. */
  List<Dim> broadcast(List<Dim> left, List<Dim> right) {
    int rank = Math.max(left.size(), right.size());
    List<Dim> a = Dim.toRank(left, rank);
    List<Dim> b = Dim.toRank(right, rank);
    List<Dim> shape = new ArrayList<>();
    for (int axis = 0; axis < rank; axis++) {
      shape.add(
          a.get(axis).is(1) || b.get(axis).is(1)
              ? a.get(axis).times(b.get(axis))
              : expectEqual(a.get(axis), b.get(axis), () -> "shapes that broadcast, but " + all()));
    }
    return shape;
  }

  /** Expects an operand to broadcast against {@code target} without enlarging it. */
  void expectBroadcastInto(int index, TensorType target) {
    expect(
        type(index).broadcastsInto(target),
        () -> "an operand that broadcasts into " + target.shape() + ", but " + operand(index));
    broadcast(type(index).shape(), target.shape());
  }

  /** Types another call of the first {@code count} operands. */
  TensorType inferAs(OpCall other, int count) {
    return other.infer(operands.subList(0, count), unproved);
  }

  /** Types another call of the operands at these positions. */
  TensorType inferAs(OpCall other, List<Integer> positions) {
    return other.infer(Lists.pick(operands, positions), unproved);
  }

  /** Describes all operands. */
  String all() {
    return operands.stream().map(Operand::toString).collect(Collectors.joining(" and "));
  }

  private String message(Supplier<String> expectation) {
    return call.op().mnemonic() + " expects " + expectation.get();
  }
}
