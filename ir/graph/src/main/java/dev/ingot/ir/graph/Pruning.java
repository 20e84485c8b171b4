package dev.ingot.ir.graph;

import dev.ingot.ir.type.Dim;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Cuts a graph down to what some of its values need, so that scoring asks for no label. */
public final class Pruning {
  private Pruning() {}

  /** Returns a graph of these outputs, with only the inputs that they need. */
  public static Graph to(Graph graph, List<Node> outputs) {
    return to(graph, inputs(graph, outputs), outputs);
  }

  /** Returns the inputs that {@code values} are computed from, or take a size from, in order. */
  public static List<Node> inputs(Graph graph, List<Node> values) {
    Set<Node> needed = new HashSet<>(graph.ancestry(values));
    Deque<String> wanted = new ArrayDeque<>();
    graph.nodes().stream().filter(needed::contains).forEach(node -> wanted.addAll(node.symbols()));
    Set<String> settled = new HashSet<>();
    while (!wanted.isEmpty()) {
      String symbol = wanted.remove();
      if (settled.add(symbol) && graph.definer(symbol).isEmpty()) {
        // Only an axis that is the symbol alone tells its value.
        List<Node> givers =
            graph.inputs().stream()
                .filter(input -> input.type().shape().contains(Dim.symbol(symbol)))
                .toList();
        if (givers.stream().noneMatch(needed::contains)) {
          needed.add(givers.get(0));
          wanted.addAll(givers.get(0).symbols());
        }
      }
    }
    return graph.inputs().stream().filter(needed::contains).toList();
  }

  /** Returns a graph that has the same outputs and checks, and only these inputs. */
  static Graph toInputs(Graph graph, List<Node> inputs) {
    Graph trimmed = to(graph, inputs, graph.outputs(), graph.roots());
    graph.checks().forEach(trimmed::addCheck);
    return trimmed;
  }

  /**
   * Returns a graph with these inputs and outputs, and the checks on the sizes that it still has.
   */
  public static Graph to(Graph graph, List<Node> inputs, List<Node> outputs) {
    Graph cut = to(graph, inputs, outputs, outputs);
    Set<String> known = new HashSet<>(cut.definedSymbols());
    inputs.forEach(
        input -> input.type().shape().forEach(size -> size.symbolName().ifPresent(known::add)));
    graph.checks().stream()
        .filter(check -> known.containsAll(check.symbols()))
        .forEach(cut::addCheck);
    return cut;
  }

  /**
   * Copies the inputs and all that {@code roots} need, without checks. The outputs are among those.
   */
  private static Graph to(Graph graph, List<Node> inputs, List<Node> outputs, List<Node> roots) {
    Set<Node> kept = new HashSet<>(graph.ancestry(roots));
    kept.addAll(inputs);
    Graph cut = graph.emptyCopy();
    Map<Node, Node> copies = new HashMap<>();
    for (Node node : graph.nodes()) {
      if (kept.contains(node)) {
        copies.put(node, cut.addLike(node, node.operands().stream().map(copies::get).toList()));
      }
    }
    outputs.forEach(output -> cut.addOutput(Objects.requireNonNull(copies.get(output))));
    return cut;
  }
}
