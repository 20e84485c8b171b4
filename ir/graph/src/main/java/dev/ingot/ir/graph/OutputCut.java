package dev.ingot.ir.graph;

import dev.ingot.ir.op.AttributeValue;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import dev.ingot.tensor.IngotException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Cuts a graph at named values. */
public final class OutputCut {
  private OutputCut() {}

  /** Returns a graph whose outputs are {@code names}, with only the nodes and inputs they need. */
  public static Graph of(Graph graph, List<String> names) {
    List<Node> outputs = names.stream().map(name -> named(graph, name)).toList();
    Set<Node> kept = new HashSet<>(graph.ancestry(outputs));
    keepInputsForSymbols(graph, kept);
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

  private static Node named(Graph graph, String name) {
    return graph
        .node(name)
        .orElseThrow(
            () -> new IngotException("--outputs: there is no value " + Names.quote(name, '"')));
  }

  /** An input that nothing reads may still give a size to a node's type or attributes. */
  private static void keepInputsForSymbols(Graph graph, Set<Node> kept) {
    Set<String> open = new HashSet<>();
    kept.forEach(node -> symbols(node).forEach(open::add));
    graph.inputs().stream()
        .filter(kept::contains)
        .flatMap(OutputCut::symbols)
        .forEach(open::remove);
    for (Node input : graph.inputs()) {
      if (open.removeAll(symbols(input).toList())) {
        kept.add(input);
      }
    }
  }

  private static Stream<String> symbols(Node node) {
    Stream<Dim> stated =
        node.definition() instanceof Computation computation
            ? computation.head().attributes().values().stream().flatMap(AttributeValue::sizes)
            : Stream.empty();
    return Stream.concat(node.type().shape().stream(), stated)
        .flatMap(size -> size.symbols().stream());
  }
}
