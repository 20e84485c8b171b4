package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * A tensor of integers whose elements are a linear function of their indices, as positions are.
 *
 * @param slopes by axis, counted from the end as -1, -2 and so on. An axis of size 1 has none.
 */
record IndexFunction(Map<Integer, Long> slopes, Dim offset) {
  private static final int MAX_DEPTH = 12;

  /** Sums of a few numbers up to this stay exact in either integer type. */
  private static final long MAX_NUMBER = 1 << 24;

  /** Reads the function off the definition of a node, and notes the nodes that it relies on. */
  static Optional<IndexFunction> of(Node node, Set<Node> read) {
    return of(node, read, MAX_DEPTH);
  }

  long slope(int axisFromEnd) {
    return slopes.getOrDefault(axisFromEnd, 0L);
  }

  IndexFunction plus(IndexFunction other, int sign) {
    Map<Integer, Long> sum = new HashMap<>(slopes);
    other.slopes.forEach((axis, slope) -> sum.merge(axis, sign * slope, Long::sum));
    sum.values().removeIf(slope -> slope == 0);
    return new IndexFunction(sum, offset.plus(other.offset.times(sign)));
  }

  IndexFunction negated() {
    return constant(Dim.ZERO).plus(this, -1);
  }

  static IndexFunction constant(Dim value) {
    return new IndexFunction(Map.of(), value);
  }

  private static Optional<IndexFunction> of(Node node, Set<Node> read, int depth) {
    ElementType element = node.type().element();
    if (depth == 0 || (element != ElementType.I64 && element != ElementType.I32)) {
      return Optional.empty();
    }
    if (node.isConstant()) {
      return progression(node);
    }
    Optional<IndexFunction> function =
        node.plainCall().flatMap(call -> of(node, call, read, depth - 1));
    if (function.isPresent()) {
      read.add(node);
    }
    return function;
  }

  private static Optional<IndexFunction> of(Node node, OpCall call, Set<Node> read, int depth) {
    Op op = call.op();
    TensorType type = node.type();
    if (op == Sequence.IOTA) {
      return Optional.of(
          new IndexFunction(type.size(0).is(1) ? Map.of() : Map.of(-1, 1L), Dim.ZERO));
    }
    if (op == Sequence.SIZES) {
      List<Dim> values = call.get(Sequence.VALUES);
      return values.size() == 1 ? Optional.of(constant(values.get(0))) : Optional.empty();
    }
    if (op == Binary.ADD || op == Binary.SUB) {
      return of(node.operand(0), read, depth)
          .flatMap(
              a -> of(node.operand(1), read, depth).map(b -> a.plus(b, op == Binary.ADD ? 1 : -1)));
    }
    if (!(op instanceof Movement) && op != Unary.NEG && op != Conversion.CAST) {
      return Optional.empty();
    }
    TensorType source = node.operand(0).type();
    return of(node.operand(0), read, depth).flatMap(x -> x.through(call, source, type));
  }

  private Optional<IndexFunction> through(OpCall call, TensorType source, TensorType result) {
    int rank = source.rank();
    if (call.op() == Unary.NEG) {
      return Optional.of(negated());
    }
    if (call.op() == Movement.TRANSPOSE) {
      return Optional.of(moved(axis -> call.get(Movement.PERM).indexOf(axis + rank) - rank));
    }
    if (call.op() == Movement.SLICE) {
      int axis = call.get(Attributes.AXIS) - rank;
      Map<Integer, Long> kept = new HashMap<>(slopes);
      kept.keySet().removeIf(any -> result.size(any).is(1));
      return Optional.of(
              new IndexFunction(kept, offset.plus(call.get(Movement.START).times(slope(axis)))))
          .filter(any -> call.get(Movement.STEP) == 1);
    }
    if (call.op() == Movement.RESHAPE && !slopes.isEmpty()) {
      List<Integer> from = longAxes(source);
      List<Integer> to = longAxes(result);
      boolean keepsAxes =
          from.stream().map(source::size).toList().equals(to.stream().map(result::size).toList());
      return keepsAxes ? Optional.of(moved(axis -> to.get(from.indexOf(axis)))) : Optional.empty();
    }
    // An expansion may stretch a symbolic size that is 1 in a call.
    return Optional.of(this)
        .filter(
            any ->
                slopes.keySet().stream()
                    .allMatch(axis -> source.size(axis).equals(result.size(axis))));
  }

  private IndexFunction moved(IntUnaryOperator newAxis) {
    Map<Integer, Long> moved = new HashMap<>();
    slopes.forEach((axis, slope) -> moved.put(newAxis.applyAsInt(axis), slope));
    return new IndexFunction(moved, offset);
  }

  /** Positions of a fixed length have been folded to a constant that counts up. */
  private static Optional<IndexFunction> progression(Node constant) {
    List<Integer> axes = longAxes(constant.type());
    long count = constant.type().elementCount().value();
    if (axes.size() > 1 || count == 0 || count > MAX_NUMBER) {
      return Optional.empty();
    }
    long[] values = constant.load().toLongArray();
    boolean counts =
        values[0] >= -MAX_NUMBER
            && values[0] <= MAX_NUMBER
            && IntStream.range(0, values.length).allMatch(i -> values[i] == values[0] + i);
    return counts
        ? Optional.of(
            new IndexFunction(
                axes.isEmpty() ? Map.of() : Map.of(axes.get(0), 1L), Dim.of(values[0])))
        : Optional.empty();
  }

  private static List<Integer> longAxes(TensorType type) {
    return IntStream.range(-type.rank(), 0).filter(axis -> !type.size(axis).is(1)).boxed().toList();
  }
}
