package dev.ingot.ir.graph;

import dev.ingot.ir.type.Names;
import dev.ingot.tensor.IngotException;
import java.util.List;

/** Cuts a graph at named values. */
public final class OutputCut {
  private OutputCut() {}

  /** Returns a graph whose outputs are {@code names}, with only the nodes and inputs they need. */
  public static Graph of(Graph graph, List<String> names) {
    List<Node> outputs = names.stream().map(name -> named(graph, name)).toList();
    return Pruning.to(graph, outputs);
  }

  private static Node named(Graph graph, String name) {
    return graph
        .node(name)
        .orElseThrow(
            () -> new IngotException("--outputs: there is no value " + Names.quote(name, '"')));
  }
}
