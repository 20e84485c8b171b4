package dev.ingot.compiler.onnx.shape;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Computes shape arithmetic as it is emitted, so that it leaves no work in the graph. It folds the
 * IR's few ops rather than ONNX's many, and so serves every operator that is stated in them.
 */
public final class ShapeFolder {
  /** The most elements of a tensor that is taken for shape arithmetic. */
  public static final int MAX_ELEMENTS = 64;

  public static final Set<ElementType> SIZE_TYPES =
      Set.of(ElementType.I64, ElementType.I32, ElementType.BOOL);

  private final KnownValues known;
  private final SizeAlgebra algebra;

  /** The results of folding. A float among them comes from sizes, and is no weight. */
  private final Set<Node> folded = new HashSet<>();

  public ShapeFolder(KnownValues known, SizeAlgebra algebra) {
    this.known = known;
    this.algebra = algebra;
  }

  /** Returns a constant or a {@code sizes} node that equals {@code node}, or else that itself. */
  public Node fold(Node node) {
    known.observe(node);
    if (!isShapeArithmetic(node)) {
      return node;
    }
    Node result =
        known.isFixed(node)
            ? known.constant(node).map(Node::constant).orElse(node)
            : symbolicElements(node).map(elements -> restate(node, elements)).orElse(node);
    folded.add(result);
    return result;
  }

  /** Returns a tensor of the given type that holds {@code sizes}. */
  public Node tensorOf(TensorType type, List<Dim> sizes) {
    List<Fraction> elements = sizes.stream().map(Fraction::of).toList();
    if (sizes.stream().allMatch(Dim::isConstant)) {
      return constant(type, elements);
    }
    ElementType integer = type.element() == ElementType.I32 ? ElementType.I32 : ElementType.I64;
    Node node =
        Node.call(
            OpCall.of(Sequence.SIZES).with(Sequence.VALUES, sizes).with(Attributes.TYPE, integer));
    if (type.rank() != 1) {
      node = Node.call(OpCall.reshape(type.shape()), node);
    }
    if (type.element() != integer) {
      node = Node.call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, type.element()), node);
    }
    known.record(node, elements);
    return node;
  }

  private boolean isShapeArithmetic(Node node) {
    Op op = node.plainCall().orElseThrow().op();
    return op != Conversion.DEQUANTIZE
        && isSmall(node)
        && node.operands().stream()
            .allMatch(x -> isSmall(x) && (known.isFixed(x) || known.isSymbolic(x)))
        && (op == Sequence.IOTA || node.operands().stream().anyMatch(this::holdsSizes));
  }

  private boolean holdsSizes(Node node) {
    return SIZE_TYPES.contains(node.type().element())
        || folded.contains(node)
        || known.isSymbolic(node);
  }

  public static boolean isSmall(Node node) {
    TensorType type = node.type();
    return type.isStatic()
        && Arrays.stream(type.sizes()).allMatch(size -> size <= MAX_ELEMENTS)
        && type.elementCount().value() <= MAX_ELEMENTS;
  }

  private Node restate(Node node, List<Fraction> elements) {
    if (elements.stream().allMatch(Fraction::isConstant)) {
      return constant(node.type(), elements);
    }
    if (elements.stream().allMatch(Fraction::isWhole)) {
      return tensorOf(node.type(), elements.stream().map(Fraction::numerator).toList());
    }
    known.record(node, elements);
    return node;
  }

  private Node constant(TensorType type, List<Fraction> elements) {
    Tensor tensor = Tensor.zeros(type.element(), type.sizes());
    for (int i = 0; i < elements.size(); i++) {
      if (elements.get(i).isWhole()) {
        tensor.setLong(i, elements.get(i).numerator().value());
      } else {
        tensor.setDouble(i, elements.get(i).value());
      }
    }
    Node node = Node.constant(tensor);
    folded.add(node);
    return node;
  }

  private Optional<List<Fraction>> symbolicElements(Node node) {
    List<List<Fraction>> operands =
        node.operands().stream().map(known::elements).flatMap(Optional::stream).toList();
    if (operands.size() < node.operands().size()
        || KnownValues.symbolicSizes(node).findAny().isPresent()) {
      return Optional.empty();
    }
    Op op = node.plainCall().orElseThrow().op();
    try {
      if (isPointwise(op)) {
        return pointwise(node, op, operands);
      }
      if (op instanceof Reduce reduce) {
        return reduction(node, reduce, operands.get(0));
      }
      return rearrangement(node, operands, Fraction.of(Dim.ZERO));
    } catch (TypeException tooLargeToState) {
      // The node stays and computes the value when the model runs.
      return Optional.empty();
    }
  }

  public static boolean isPointwise(Op op) {
    return op instanceof Unary
        || op instanceof Binary
        || op == Conversion.CAST
        || op == Conversion.WHERE;
  }

  /** For each element of a pointwise node, picks those of its operands that broadcast to it. */
  public static <T> List<List<T>> argumentsOfEach(Node node, List<List<T>> operands) {
    List<Tensor> sources =
        node.operands().stream().map(x -> broadcastPositions(x.type(), node.type())).toList();
    return IntStream.range(0, sources.get(0).elementCount())
        .mapToObj(
            at ->
                IntStream.range(0, operands.size())
                    .mapToObj(i -> operands.get(i).get((int) sources.get(i).getLong(at)))
                    .toList())
        .toList();
  }

  /**
   * A quotient of two sizes rounds to the same whole number in floats as it does exactly. What is
   * computed from it need not: {@code h * (96 / h)} is below 96 for some {@code h}. That is left to
   * the floats of each call.
   */
  private static boolean roundsAgain(Op op, List<Fraction> arguments) {
    boolean isArithmetic =
        op == Unary.RECIPROCAL
            || (op instanceof Binary
                && op.has(Trait.BINARY)
                && op != Binary.MIN
                && op != Binary.MAX);
    return isArithmetic && arguments.stream().anyMatch(x -> !x.denominator().isConstant());
  }

  private Optional<List<Fraction>> pointwise(Node node, Op op, List<List<Fraction>> operands) {
    List<Fraction> results = new ArrayList<>();
    for (List<Fraction> arguments : argumentsOfEach(node, operands)) {
      if (roundsAgain(op, arguments)) {
        return Optional.empty();
      }
      Optional<Fraction> result = algebra.apply(op, node.type().element(), arguments);
      if (result.isEmpty()) {
        return Optional.empty();
      }
      results.add(result.get());
    }
    return Optional.of(results);
  }

  private Optional<List<Fraction>> reduction(Node node, Reduce op, List<Fraction> elements) {
    if (op == Reduce.REDUCE_MEAN || elements.isEmpty()) {
      return Optional.empty();
    }
    Tensor targets = broadcastPositions(node.type(), node.operand(0).type());
    SortedMap<Long, Fraction> totals = new TreeMap<>();
    for (int i = 0; i < elements.size(); i++) {
      totals.merge(
          targets.getLong(i),
          elements.get(i),
          (a, b) -> algebra.apply(op.fold(), node.type().element(), List.of(a, b)).orElseThrow());
    }
    return Optional.of(List.copyOf(totals.values()));
  }

  /** Runs an op that only moves elements on their positions, and reads off where each went. */
  public <T> Optional<List<T>> rearrangement(Node node, List<List<T>> operands, T zero) {
    OpCall call = node.plainCall().orElseThrow();
    boolean scatters =
        call.op() == Indexing.SCATTER_ND && call.get(Indexing.UPDATE) == Indexing.Update.REPLACE;
    if (!call.op().has(Trait.MOVEMENT) && !(call.op() instanceof Assembly) && !scatters) {
      return Optional.empty();
    }
    // Position 0 holds the zero that a pad fills in.
    List<T> pool = new ArrayList<>(List.of(zero));
    List<Tensor> arguments = new ArrayList<>();
    for (int i = 0; i < operands.size(); i++) {
      Node operand = node.operand(i);
      Optional<Tensor> argument =
          call.op() instanceof Indexing && i == 1
              ? known.constant(operand)
              : Optional.of(positions(operand.type(), pool.size()));
      if (argument.isEmpty()) {
        return Optional.empty();
      }
      arguments.add(argument.get());
      pool.addAll(operands.get(i));
    }
    return Optional.of(
        Arrays.stream(call.evaluate(arguments).toLongArray())
            .mapToObj(position -> pool.get((int) position))
            .toList());
  }

  /** For each element of {@code to}, gives the position in {@code from} that broadcasts to it. */
  private static Tensor broadcastPositions(TensorType from, TensorType to) {
    return OpCall.of(Movement.EXPAND)
        .with(Attributes.SHAPE, to.shape())
        .evaluate(List.of(positions(from, 0)));
  }

  private static Tensor positions(TensorType type, long first) {
    return Tensor.of(
        LongStream.range(first, first + type.elementCount().value()).toArray(), type.sizes());
  }
}
