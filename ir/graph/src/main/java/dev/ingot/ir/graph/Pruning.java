package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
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

  /** Returns what a call must compute: the outputs, and the sizes that checks are about. */
  static List<Node> roots(Graph graph) {
    return Lists.concat(
        graph.outputs(),
        graph.checks().stream()
            .flatMap(check -> check.symbols().stream())
            .flatMap(symbol -> graph.definer(symbol).stream())
            .toList());
  }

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
  public static Graph toInputs(Graph graph, List<Node> inputs) {
    Graph trimmed = to(graph, inputs, graph.outputs(), roots(graph));
    graph.checks().forEach(trimmed::addCheck);
    return trimmed;
  }

  /** Returns a graph with these inputs and outputs. */
  public static Graph to(Graph graph, List<Node> inputs, List<Node> outputs) {
    return to(graph, inputs, outputs, outputs);
  }

  /** As the other method, but keeps all that {@code roots} need. The outputs are among them. */
  static Graph to(Graph graph, List<Node> inputs, List<Node> outputs, List<Node> roots) {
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
