package dev.ingot.compiler.onnx.control;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.SubgraphBuilder;
import dev.ingot.ir.graph.WhileLoop;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;

/**
 * Makes a loop that runs during a call. The body is imported for the first values' types. Each size
 * that it changes becomes a symbol, and it is imported again, until no further size changes.
 */
final class LoopBuilder {
  /**
   * What an iteration gives.
   *
   * @param condition whether to go on, if the body decides that
   * @param next the carried values
   * @param rows those of the scan outputs
   */
  record Iteration(Optional<Node> condition, List<Node> next, List<Node> rows) {}

  private final NodeContext node;
  private final Emitter ir;
  private final List<String> names;
  private final List<Node> initial;
  private final List<TensorType> types = new ArrayList<>();
  private boolean conditional;

  /** Takes the names of the counter and of each carried value, and the first of those values. */
  LoopBuilder(NodeContext node, Emitter ir, List<String> names, List<Node> initial) {
    this.node = node;
    this.ir = ir;
    this.names = names;
    this.initial = initial;
    initial.forEach(value -> types.add(value.type()));
  }

  /**
   * Returns the last carried values, and then the scan outputs.
   *
   * @param condition whether to make the first iteration
   * @param body imports an iteration, given the counter and the carried values
   */
  List<Node> build(
      Optional<Dim> limit, Optional<Node> condition, BiFunction<Node, List<Node>, Iteration> body) {
    Optional<Node> first = condition.filter(this::mayBeFalse);
    Optional<SubgraphBuilder.Closure> closure = Optional.empty();
    while (closure.isEmpty()) {
      try {
        closure = node.subgraphs().enclose("body", () -> attempt(first.isPresent(), body));
      } catch (IngotException fault) {
        // A body may suit only the sizes of later iterations, under a branch that sees to that.
        if (fault instanceof UnsupportedException
            || !generalize((value, axis) -> types.get(value).size(axis).is(0))) {
          throw fault;
        }
      }
    }
    List<Node> operands = new ArrayList<>();
    if (conditional) {
      operands.add(first.orElseGet(() -> ir.scalar(ElementType.BOOL, 1)));
    }
    operands.addAll(Lists.concat(initial, closure.get().captured()));
    WhileLoop.Header header =
        new WhileLoop.Header(limit, conditional, initial.stream().map(Node::type).toList());
    return node.subgraphs()
        .add(WhileLoop.of(header, closure.get().graph(), () -> ir.symbols().fresh("m")), operands);
  }

  /** Returns the body's outputs, unless it changes a size that was taken to stay. */
  private Optional<List<Node>> attempt(
      boolean mayNotStart, BiFunction<Node, List<Node>, Iteration> body) {
    Node counter = node.subgraphs().input(names.get(0), TensorType.of(ElementType.I64));
    List<Node> carried = new ArrayList<>();
    types.forEach(type -> carried.add(node.subgraphs().input(names.get(1 + carried.size()), type)));
    Iteration iteration = body.apply(counter, carried);
    for (int i = 0; i < types.size(); i++) {
      TensorType next = iteration.next().get(i).type();
      if (next.rank() != types.get(i).rank()) {
        throw node.unsupported(
            "that changes the rank of a carried value, from %s to %s,"
                .formatted(types.get(i), next));
      }
    }
    if (generalize(
        (value, axis) ->
            !iteration.next().get(value).type().size(axis).equals(types.get(value).size(axis)))) {
      return Optional.empty();
    }
    conditional = mayNotStart || iteration.condition().filter(this::mayBeFalse).isPresent();
    List<Node> outputs = new ArrayList<>();
    if (conditional) {
      outputs.add(iteration.condition().orElseThrow());
    }
    outputs.addAll(Lists.concat(iteration.next(), iteration.rows()));
    return Optional.of(outputs);
  }

  /** Gives a symbol to each axis that {@code varies} and has none yet, and tells if any did. */
  private boolean generalize(BiPredicate<Integer, Integer> varies) {
    boolean changed = false;
    for (int i = 0; i < types.size(); i++) {
      for (int axis = 0; axis < types.get(i).rank(); axis++) {
        if (types.get(i).size(axis).equals(initial.get(i).type().size(axis))
            && varies.test(i, axis)) {
          types.set(i, types.get(i).withSize(axis, Dim.symbol(ir.symbols().fresh("c"))));
          changed = true;
        }
      }
    }
    return changed;
  }

  private boolean mayBeFalse(Node condition) {
    return ControlOperators.decided(ir, condition).filter(holds -> holds).isEmpty();
  }
}
