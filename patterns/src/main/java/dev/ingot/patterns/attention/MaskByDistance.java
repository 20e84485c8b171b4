package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;

/**
 * Partially evaluates an attention's mask for a known distance from a query back to a key. What
 * compares their positions is then a number, and what is left is often only the padding.
 */
final class MaskByDistance {
  private static final int MAX_DEPTH = 32;
  private static final long MAX_CONSTANT = 1 << 26;

  private final Node mask;
  private final Dim queries;
  private final Dim keys;
  private final MaskAlgebra algebra = new MaskAlgebra();
  private final Set<Node> read = new LinkedHashSet<>();
  private final NavigableSet<Long> steps = new TreeSet<>();
  private final Map<Visit, Node> residuals = new HashMap<>();
  private final Map<Node, Optional<Diagonals>> constants = new HashMap<>();

  /** A node at a distance, if that is known, and where slices put the first query and key in it. */
  private record Visit(Node node, OptionalLong distance, Dim row, Dim column) {
    Visit of(Node other) {
      return new Visit(other, distance, row, column);
    }
  }

  MaskByDistance(Node mask, Dim queries, Dim keys) {
    this.mask = mask;
    this.queries = queries;
    this.keys = keys;
  }

  /** Returns a node that broadcasts to the mask's values for queries and keys so far apart. */
  Node at(long distance) {
    return residual(new Visit(mask, OptionalLong.of(distance), Dim.ZERO, Dim.ZERO), MAX_DEPTH);
  }

  /** Returns a node that broadcasts to the whole mask, and may be smaller. */
  Node anywhere() {
    return residual(new Visit(mask, OptionalLong.empty(), Dim.ZERO, Dim.ZERO), MAX_DEPTH);
  }

  /** Returns each distance at which the mask may differ from that at the one before. */
  NavigableSet<Long> steps() {
    at(0);
    return new TreeSet<>(steps);
  }

  /** Lists the nodes on whose definitions the answers so far rely. */
  List<Node> read() {
    return List.copyOf(read);
  }

  private Node residual(Visit visit, int depth) {
    Node known = residuals.get(visit);
    if (known == null) {
      Node node = visit.node;
      known = depth == 0 ? node : node.isConstant() ? constant(visit) : computed(visit, depth - 1);
      residuals.put(visit, known);
    }
    return known;
  }

  private Node computed(Visit visit, int depth) {
    Node node = visit.node;
    Optional<Node> residual = node.plainCall().flatMap(call -> computed(visit, call, depth));
    if (residual.isPresent()) {
      read.add(node);
    }
    return residual.orElse(node);
  }

  private Optional<Node> computed(Visit visit, OpCall call, int depth) {
    Node node = visit.node;
    Op op = call.op();
    if (op instanceof UnaryFunction
        || op instanceof Binary
        || op == Conversion.CAST
        || op == Conversion.WHERE) {
      return comparison(visit, op)
          .map(holds -> algebra.number(ElementType.BOOL, holds ? 1 : 0))
          .or(() -> Optional.of(algebra.like(node, residualOperands(visit, depth))));
    }
    if (op == Movement.EXPAND && stretchesOnlyOnes(node)) {
      return Optional.of(residual(visit.of(node.operand(0)), depth));
    }
    if (op == Movement.RESHAPE && lastTwo(node.type()).equals(lastTwo(node.operand(0).type()))) {
      return Optional.of(reshaped(node, residual(visit.of(node.operand(0)), depth)));
    }
    if (op == Movement.RESHAPE) {
      Visit anywhere = new Visit(node.operand(0), OptionalLong.empty(), Dim.ZERO, Dim.ZERO);
      return Optional.of(residual(anywhere, depth))
          .filter(x -> MaskAlgebra.numberOf(x).isPresent());
    }
    if (op == Movement.SLICE) {
      return sliced(visit, call, depth);
    }
    return op == Indexing.SCATTER_ND && overwritesAll(node, call)
        ? Optional.of(residual(visit.of(node.operand(2)), depth))
        : Optional.empty();
  }

  private List<Node> residualOperands(Visit visit, int depth) {
    return visit.node.operands().stream().map(x -> residual(visit.of(x), depth)).toList();
  }

  /** Decides an ordering of two positions, or of their absolute difference and a number. */
  private Optional<Boolean> comparison(Visit visit, Op op) {
    boolean less = op == Binary.LESS || op == Binary.LESS_OR_EQUAL;
    if (visit.distance.isEmpty()
        || (!less && op != Binary.GREATER && op != Binary.GREATER_OR_EQUAL)) {
      return Optional.empty();
    }
    Node low = visit.node.operand(less ? 0 : 1);
    Node high = visit.node.operand(less ? 1 : 0);
    long gap = op == Binary.LESS || op == Binary.GREATER ? 1 : 0;
    return high.is(Unary.ABS)
        ? exceeds(visit, low, high, 1 - gap).map(holds -> !holds)
        : exceeds(visit, high, low, gap);
  }

  /** Decides {@code high - low >= gap}, where {@code low} may be an absolute value. */
  private Optional<Boolean> exceeds(Visit visit, Node high, Node low, long gap) {
    boolean absolute = low.is(Unary.ABS);
    Optional<IndexFunction> a = IndexFunction.of(high, read);
    Optional<IndexFunction> b = IndexFunction.of(absolute ? low.operand(0) : low, read);
    if (a.isEmpty() || b.isEmpty()) {
      return Optional.empty();
    }
    Optional<Boolean> first = reaches(visit, a.get().plus(b.get(), -1), gap);
    if (!absolute) {
      return first;
    }
    read.add(low);
    Optional<Boolean> second = reaches(visit, a.get().plus(b.get(), 1), gap);
    return first.flatMap(one -> second.map(other -> one && other));
  }

  /** Decides {@code function >= least}, if the distance alone determines the function. */
  private Optional<Boolean> reaches(Visit visit, IndexFunction function, long least) {
    long sign = -function.slope(-1);
    if (Math.abs(sign) != 1
        || (function.slope(-2) != sign && !queries.is(1))
        || function.slopes().keySet().stream().anyMatch(axis -> axis < -2)) {
      return Optional.empty();
    }
    Dim atZero =
        function
            .offset()
            .plus(visit.row.times(function.slope(-2)))
            .plus(keys.minus(queries).plus(visit.column).times(-sign));
    // With symbols, as in the upper triangle of a mask that has a past, only one side may be known.
    Map<String, Dim> zeros = new HashMap<>();
    atZero.symbols().forEach(symbol -> zeros.put(symbol, Dim.ZERO));
    Dim bound = atZero.substitute(zeros);
    steps.add(sign > 0 ? least - bound.value() : bound.value() - least + 1);
    boolean holds = bound.value() + sign * visit.distance.getAsLong() >= least;
    return Optional.of(holds)
        .filter(any -> holds ? atZero.isAtLeast(bound) : bound.isAtLeast(atZero));
  }

  /** A mask of a fixed size, or a buffer that is sliced, has been folded to a constant. */
  private Node constant(Visit visit) {
    Node node = visit.node;
    TensorType type = node.type();
    long count = type.elementCount().value();
    if (count == 1 && type.element() != ElementType.STRING) {
      return algebra.number(node.load());
    }
    Dim shift = visit.row.minus(visit.column).minus(keys.minus(queries));
    if (visit.distance.isEmpty() || !shift.isConstant() || count > MAX_CONSTANT) {
      return node;
    }
    return constants
        .computeIfAbsent(node, Diagonals::of)
        .map(
            diagonals -> {
              diagonals.steps().forEach(step -> steps.add(step - shift.value()));
              return algebra.number(diagonals.at(visit.distance.getAsLong() + shift.value()));
            })
        .orElse(node);
  }

  private Node reshaped(Node reshape, Node residual) {
    Node source = reshape.operand(0);
    if (residual == source) {
      return reshape;
    }
    TensorType type = residual.type();
    Node whole = residual;
    List<Dim> leading = List.of();
    if (!Dim.product(leading(type)).is(1)) {
      List<Dim> full = Lists.concat(leading(source.type()), lastTwo(type));
      whole = algebra.call(OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, full), residual);
      leading = leading(reshape.type());
    }
    return type.rank() <= Math.min(2, reshape.type().rank())
        ? residual
        : algebra.call(OpCall.reshape(Lists.concat(leading, lastTwo(type))), whole);
  }

  private Optional<Node> sliced(Visit visit, OpCall slice, int depth) {
    Node node = visit.node;
    int axis = slice.get(Attributes.AXIS) - node.type().rank();
    // A single row or column may be broadcast, and then stands for other positions too.
    boolean broadcast =
        axis >= -2 && node.type().size(axis).is(1) && !(axis == -1 ? keys : queries).is(1);
    if (slice.get(Movement.STEP) != 1 || broadcast) {
      return Optional.empty();
    }
    Dim start = slice.get(Movement.START);
    Visit inner =
        new Visit(
            node.operand(0),
            visit.distance,
            axis == -2 ? visit.row.plus(start) : visit.row,
            axis == -1 ? visit.column.plus(start) : visit.column);
    Node residual = residual(inner, depth);
    if (residual == node.operand(0)) {
      return Optional.of(node);
    }
    boolean varies = residual.type().rank() >= -axis && !residual.type().size(axis).is(1);
    return Optional.of(
        varies ? algebra.call(slice.with(Attributes.AXIS, axis), residual) : residual);
  }

  /** PyTorch exports {@code mask[:, :, :, :] = x} as a scatter of each element to its own index. */
  private boolean overwritesAll(Node scatter, OpCall call) {
    TensorType type = scatter.type();
    Node indices = scatter.operand(1);
    boolean overwrites =
        call.get(Indexing.UPDATE) == Indexing.Update.REPLACE
            && scatter.operand(2).type().equals(type)
            && indices.is(Assembly.CONCAT)
            && indices
                .plainCall()
                .orElseThrow()
                .equals(OpCall.of(Assembly.CONCAT).with(Attributes.AXIS, type.rank()))
            && indices.operands().size() == type.rank()
            && indices
                .type()
                .shape()
                .equals(Lists.concat(type.shape(), List.of(Dim.of(type.rank()))))
            && IntStream.range(0, type.rank())
                .allMatch(axis -> counts(indices.operand(axis), axis));
    if (overwrites) {
      read.add(indices);
    }
    return overwrites;
  }

  private boolean counts(Node indices, int axis) {
    Map<Integer, Long> slopes =
        indices.type().size(axis).is(1) ? Map.of() : Map.of(axis - indices.type().rank(), 1L);
    return IndexFunction.of(indices, read).equals(Optional.of(new IndexFunction(slopes, Dim.ZERO)));
  }

  private static boolean stretchesOnlyOnes(Node expand) {
    TensorType source = expand.operand(0).type();
    return IntStream.range(-source.rank(), 0)
        .allMatch(
            axis -> source.size(axis).is(1) || source.size(axis).equals(expand.type().size(axis)));
  }

  private static List<Dim> lastTwo(TensorType type) {
    return Dim.toRank(Lists.from(type.shape(), Math.max(0, type.rank() - 2)), 2);
  }

  private static List<Dim> leading(TensorType type) {
    return type.shape().subList(0, Math.max(0, type.rank() - 2));
  }
}
