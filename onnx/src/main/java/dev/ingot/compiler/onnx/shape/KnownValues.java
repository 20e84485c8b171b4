package dev.ingot.compiler.onnx.shape;

import dev.ingot.ir.graph.EvaluationCost;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.limit.Limits;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** What is known about the elements of nodes while a model is imported. */
public final class KnownValues {
  /** What a refusal costs for each node that it has looked at. */
  private static final int WALKING_STEPS = 256;

  private final Map<Node, List<Fraction>> symbolic = new HashMap<>();
  private final Map<Node, Tensor> computed = new HashMap<>();

  /** The computations that depend on no input and no symbol. */
  private final Set<Node> fixed = new HashSet<>();

  private final Set<String> computedSymbols = new HashSet<>();

  private double spent;

  /** Takes note of a new computation. */
  public void observe(Node node) {
    if (node.operands().stream().allMatch(this::isFixed)
        && symbolicSizes(node).findAny().isEmpty()) {
      fixed.add(node);
    }
  }

  /** Records the elements of a node, of which some depend on symbols. */
  void record(Node node, List<Fraction> elements) {
    symbolic.put(node, elements);
  }

  /** Records that {@code name} is another name for {@code node}. */
  public void alias(Node name, Node node) {
    if (isFixed(node)) {
      fixed.add(name);
    }
    Optional.ofNullable(symbolic.get(node)).ifPresent(elements -> record(name, elements));
  }

  /** Records that a symbol gets its value during a call, so that no option can fix it. */
  public void recordComputed(String symbol) {
    computedSymbols.add(symbol);
  }

  public boolean dependsOnData(Dim size) {
    return !Collections.disjoint(size.symbols(), computedSymbols);
  }

  public boolean isFixed(Node node) {
    return node.isConstant() || fixed.contains(node);
  }

  public boolean isSymbolic(Node node) {
    return symbolic.containsKey(node);
  }

  /** Returns the elements of a small tensor that is computed from sizes and constants alone. */
  public Optional<List<Fraction>> elements(Node node) {
    return Optional.ofNullable(symbolic.get(node))
        .or(() -> constant(node).flatMap(KnownValues::fractions));
  }

  /** Returns the value of a small tensor that is computed from constants alone. */
  public Optional<Tensor> constant(Node node) {
    if (!isFixed(node) || node.type().elementCount().value() > Limits.ONNX_KNOWN_ELEMENTS) {
      return Optional.empty();
    }
    if (node.isConstant()) {
      return Optional.of(node.load());
    }
    if (spent > Limits.ONNX_KNOWN_STEPS) {
      return Optional.ofNullable(computed.get(node));
    }
    List<Node> pending =
        Walk.ancestry(List.of(node), next -> next.isConstant() || computed.containsKey(next));
    double cost = pending.stream().map(EvaluationCost::of).mapToDouble(EvaluationCost::steps).sum();
    if (spent + cost > Limits.ONNX_KNOWN_STEPS) {
      spent += (double) WALKING_STEPS * pending.size();
      return Optional.empty();
    }
    spent += cost;
    for (Node next : pending) {
      List<Tensor> operands =
          next.operands().stream().map(x -> x.isConstant() ? x.load() : computed.get(x)).toList();
      computed.put(next, next.plainCall().orElseThrow().evaluate(operands));
    }
    return Optional.ofNullable(computed.get(node));
  }

  /** Returns the sizes in a node's attributes that are not numbers. */
  public static Stream<Dim> symbolicSizes(Node node) {
    return node.plainCall().stream()
        .flatMap(call -> call.attributes().values().stream())
        .flatMap(AttributeValue::sizes)
        .filter(size -> !size.isConstant());
  }

  private static Optional<List<Fraction>> fractions(Tensor tensor) {
    List<Fraction> elements =
        IntStream.range(0, tensor.elementCount())
            .mapToObj(i -> fraction(tensor, i))
            .flatMap(Optional::stream)
            .toList();
    return elements.size() == tensor.elementCount() ? Optional.of(elements) : Optional.empty();
  }

  /** An {@code f64} counts only if a float holds it, since floats are read as simple fractions. */
  private static Optional<Fraction> fraction(Tensor tensor, int index) {
    ElementType type = tensor.elementType();
    if (type == ElementType.STRING || (type == ElementType.U64 && tensor.getLong(index) < 0)) {
      return Optional.empty();
    }
    if (!type.isFloat()) {
      return Optional.of(Fraction.of(Dim.of(tensor.getLong(index))));
    }
    double value = tensor.getDouble(index);
    return Fraction.of((float) value)
        .filter(simple -> type != ElementType.F64 || simple.value() == value);
  }
}
