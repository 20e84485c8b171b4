package dev.ingot.ir.graph;

import dev.ingot.ir.type.Dim;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;

/** Cuts a graph down to what some of its values need, so that scoring asks for no label. */
public final class Pruning {
  private Pruning() {}

  /** Returns a graph of these outputs, with only the inputs that they need. */
  public static Graph to(Graph graph, List<Node> outputs) {
    return to(graph, inputs(graph, outputs), outputs);
  }

  /** Returns the inputs that {@code values} are computed from, or take a size from, in order. */
  public static List<Node> inputs(Graph graph, List<Node> values) {
    Set<Node> needed = new HashSet<>(Walk.ancestry(values, node -> false));
    Set<String> sizes = new HashSet<>();
    needed.forEach(node -> sizes.addAll(symbols(node)));
    graph.inputs().stream()
        .filter(needed::contains)
        .map(Pruning::symbols)
        .forEach(sizes::removeAll);
    for (Node input : graph.inputs()) {
      if (sizes.removeAll(symbols(input))) {
        needed.add(input);
      }
    }
    return graph.inputs().stream().filter(needed::contains).toList();
  }

  /** Returns a graph with these inputs and outputs. */
  public static Graph to(Graph graph, List<Node> inputs, List<Node> outputs) {
    Set<Node> kept = new HashSet<>(Walk.ancestry(outputs, node -> false));
    kept.addAll(inputs);
    Graph cut = new Graph(graph.name());
    cut.setPrecision(graph.precision());
    cut.reserveNames(graph.nodes().stream().map(Node::name).toList());
    Map<Node, Node> copies = new HashMap<>();
    for (Node node : graph.nodes()) {
      if (kept.contains(node)) {
        copies.put(node, cut.addLike(node, node.operands().stream().map(copies::get).toList()));
      }
    }
    outputs.forEach(output -> cut.addOutput(Objects.requireNonNull(copies.get(output))));
    return cut;
  }

  private static Set<String> symbols(Node node) {
    return node.type().shape().stream()
        .flatMap(size -> size.symbols().stream())
        .filter(symbol -> !Dim.RAGGED.symbols().contains(symbol))
        .collect(Collectors.toSet());
  }
}
