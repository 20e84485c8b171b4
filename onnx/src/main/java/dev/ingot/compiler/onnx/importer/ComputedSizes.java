package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.shape.Fraction;
import dev.ingot.compiler.onnx.shape.KnownValues;
import dev.ingot.compiler.onnx.shape.ShapeFolder;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Reads the arguments that decide a shape, such as {@code Expand}'s, when data decides some of
 * their elements. Each such element gets a symbol. The others stay known, so that a shape
 * concatenated from a count and a number is {@code [k1, 4]}.
 */
public final class ComputedSizes {
  /** An element of a small tensor of integers. */
  private sealed interface Element {}

  private record Known(Dim value) implements Element {}

  /** The element at a flat {@code index} of a node that computes it, rather than moves it. */
  private record Computed(Node node, int index) implements Element {}

  private final Emitter ir;
  private final Map<Computed, Dim> symbols = new HashMap<>();
  private final Map<Node, Dim> counts = new HashMap<>();

  ComputedSizes(Emitter ir) {
    this.ir = ir;
  }

  /** Returns the elements of an input that may not be negative. */
  public List<Dim> sizes(NodeContext node, int input) {
    return elements(node, input).stream().map(this::define).toList();
  }

  /** As {@link #sizes(NodeContext, int)}, for a list that early opsets give as an attribute. */
  public Optional<List<Dim>> sizes(NodeContext node, String attribute, int input) {
    return node.has(attribute)
        ? node.sizes(attribute, input)
        : node.optionalInput(input).map(any -> sizes(node, input));
  }

  /** Returns the one element of an input that may not be negative. */
  public Dim size(NodeContext node, int input) {
    node.checkSingle(input);
    return sizes(node, input).get(0);
  }

  /** Returns the elements of a list of either sign as {@code i64} scalars. */
  public Optional<List<Node>> scalars(NodeContext node, String attribute, int input) {
    Optional<List<Element>> elements =
        node.has(attribute)
            ? node.sizes(attribute, input).map(ComputedSizes::known)
            : node.optionalInput(input).map(any -> elements(node, input));
    return elements.map(list -> list.stream().map(this::scalar).toList());
  }

  /** Returns how many elements of a mask are true. All that one mask selects has the same size. */
  public Dim count(Node mask) {
    return counts.computeIfAbsent(
        mask, any -> ir.computedSize(ir.call(DataDependent.COUNT_NONZERO, mask)));
  }

  /** Forgets the symbols that are no longer {@code defined}, as those of a finished branch. */
  void retain(Set<String> defined) {
    symbols.values().removeIf(size -> !defined.containsAll(size.symbols()));
    counts.values().removeIf(size -> !defined.containsAll(size.symbols()));
  }

  /** Returns the value of a scalar of integers, if no data decides it. */
  public Optional<Dim> known(Node scalar) {
    return ir.known().elements(scalar).map(elements -> elements.get(0).numerator());
  }

  /** Returns the value of an {@code i64} scalar of either sign. */
  public Dim signed(Node scalar) {
    return known(scalar)
        .orElseGet(
            () ->
                ir.computedSize(ir.call(Binary.MAX, scalar, 0))
                    .minus(ir.computedSize(ir.call(Binary.MAX, ir.call(Unary.NEG, scalar), 0))));
  }

  private static List<Element> known(List<Dim> sizes) {
    return sizes.stream().<Element>map(Known::new).toList();
  }

  private Dim define(Element element) {
    return element instanceof Computed computed
        ? symbols.computeIfAbsent(computed, any -> ir.computedSize(scalar(computed)))
        : ((Known) element).value();
  }

  private Node scalar(Element element) {
    if (element instanceof Computed computed) {
      Node one = ir.slice(ir.flatten(computed.node(), 0), 0, Dim.of(computed.index()), Dim.ONE);
      return ir.cast(ir.reshape(one, List.of()), ElementType.I64);
    }
    return ir.scalar(ElementType.I64, ((Known) element).value());
  }

  private List<Element> elements(NodeContext node, int input) {
    Node vector = node.input(input);
    if (ir.known().elements(vector).isPresent()) {
      return known(node.sizes(input));
    }
    node.check(
        vector.type().element().isInteger(),
        "expects integers, but " + NodeContext.describe(vector));
    if (!vector.type().isStatic()) {
      throw node.needsFixed("with a symbolic number of sizes", vector.type().shape());
    }
    if (!ShapeFolder.isSmall(vector)) {
      throw node.unsupported("with more than " + ShapeFolder.MAX_ELEMENTS + " computed sizes");
    }
    Map<Node, List<Element>> traced = new HashMap<>();
    Function<Node, List<Element>> of = x -> traced.containsKey(x) ? traced.get(x) : untraced(x);
    for (Node next : Walk.ancestry(List.of(vector), x -> !isTraceable(x))) {
      traced.put(next, trace(next, next.operands().stream().map(of).toList()));
    }
    return of.apply(vector);
  }

  private boolean isTraceable(Node node) {
    return node.plainCall().isPresent()
        && !ir.known().isFixed(node)
        && !ir.known().isSymbolic(node)
        && KnownValues.symbolicSizes(node).findAny().isEmpty()
        && Stream.concat(Stream.of(node), node.operands().stream())
            .allMatch(
                x -> ShapeFolder.isSmall(x) && ShapeFolder.SIZE_TYPES.contains(x.type().element()));
  }

  private List<Element> untraced(Node node) {
    return ir.known()
        .elements(node)
        .map(values -> known(values.stream().map(Fraction::numerator).toList()))
        .orElseGet(
            () ->
                IntStream.range(0, (int) node.type().elementCount().value())
                    .mapToObj(index -> own(node, index))
                    .toList());
  }

  private Element own(Node node, int index) {
    Computed computed = new Computed(node, index);
    Dim symbol = symbols.get(computed);
    return symbol == null ? computed : new Known(symbol);
  }

  private List<Element> trace(Node node, List<List<Element>> operands) {
    Op op = node.plainCall().orElseThrow().op();
    if (op == Conversion.CAST && node.type().element() == ElementType.I64) {
      return operands.get(0);
    }
    if (!ShapeFolder.isPointwise(op)) {
      return ir.folder()
          .rearrangement(node, operands, new Known(Dim.ZERO))
          .orElseGet(() -> untraced(node));
    }
    List<Element> results = new ArrayList<>();
    for (List<Element> arguments : ShapeFolder.argumentsOfEach(node, operands)) {
      results.add(apply(op, node.type().element(), arguments).orElse(own(node, results.size())));
    }
    return results;
  }

  private Optional<Element> apply(Op op, ElementType result, List<Element> arguments) {
    if (op == Conversion.WHERE
        && arguments.get(0) instanceof Known truth
        && truth.value().isConstant()) {
      return Optional.of(arguments.get(truth.value().is(0) ? 2 : 1));
    }
    if (!arguments.stream().allMatch(Known.class::isInstance)) {
      return Optional.empty();
    }
    List<Fraction> values = arguments.stream().map(x -> Fraction.of(((Known) x).value())).toList();
    return ir.algebra().apply(op, result, values).map(value -> new Known(value.numerator()));
  }
}
