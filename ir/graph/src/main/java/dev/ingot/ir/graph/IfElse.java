package dev.ingot.ir.graph;

import dev.ingot.ir.graph.ResultShape.Extent;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.type.TypeException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Runs one of two subgraphs, whose outputs become its results. Its first operand is the condition.
 * The branches agree in element types and ranks, but need not in sizes.
 */
public record IfElse(Graph whenTrue, Graph whenFalse, List<TensorType> results) implements Control {
  public IfElse {
    results = List.copyOf(results);
  }

  /** Infers the results. A size in which the branches differ becomes a new symbol. */
  public static IfElse of(Graph whenTrue, Graph whenFalse, Supplier<String> newSymbol) {
    return new IfElse(
        whenTrue, whenFalse, ResultShape.declare(shapes(whenTrue, whenFalse), newSymbol));
  }

  @Override
  public String mnemonic() {
    return "if";
  }

  @Override
  public List<Graph> subgraphs() {
    return List.of(whenTrue, whenFalse);
  }

  @Override
  public int ownOperands() {
    return 1;
  }

  @Override
  public int ownInputs() {
    return 0;
  }

  @Override
  public Set<String> definedSymbols() {
    return ResultShape.newSymbols(shapes(whenTrue, whenFalse), results);
  }

  @Override
  public Set<String> outerSymbols() {
    Set<String> symbols = new LinkedHashSet<>(Subgraphs.outerSymbols(whenTrue));
    symbols.addAll(Subgraphs.outerSymbols(whenFalse));
    return symbols;
  }

  @Override
  public Control substitute(Map<String, Dim> sizes, List<Graph> substituted) {
    return new IfElse(
        substituted.get(0),
        substituted.get(1),
        results.stream().map(type -> type.substitute(sizes)).toList());
  }

  @Override
  public void check(List<Node> operands) {
    Subgraphs.checkCondition(this, operands.get(0));
  }

  private static List<ResultShape> shapes(Graph whenTrue, Graph whenFalse) {
    List<Node> first = whenTrue.outputs();
    List<Node> second = whenFalse.outputs();
    if (first.size() != second.size()) {
      throw new TypeException(
          "if expects its branches to yield equally many values, but they yield %d and %d"
              .formatted(first.size(), second.size()));
    }
    Set<String> local = new LinkedHashSet<>(whenTrue.definedSymbols());
    local.addAll(whenFalse.definedSymbols());
    List<ResultShape> shapes = new ArrayList<>();
    for (int i = 0; i < first.size(); i++) {
      shapes.add(join(first.get(i), second.get(i), local));
    }
    return shapes;
  }

  private static ResultShape join(Node first, Node second, Set<String> local) {
    TensorType a = first.type();
    TensorType b = second.type();
    if (a.element() != b.element() || a.rank() != b.rank()) {
      throw new TypeException(
          "if expects its branches to yield one element type and rank, but %s is %s and %s is %s"
              .formatted(first, a, second, b));
    }
    List<Extent> axes = new ArrayList<>();
    for (int axis = 0; axis < a.rank(); axis++) {
      axes.add(
          a.size(axis).equals(b.size(axis))
              ? Extent.of(a.size(axis), local)
              : new Extent(Optional.empty(), List.of(a.size(axis), b.size(axis))));
    }
    return new ResultShape(a.element(), axes);
  }
}
