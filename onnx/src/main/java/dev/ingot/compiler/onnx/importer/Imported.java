package dev.ingot.compiler.onnx.importer;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.list.Lists;
import java.util.List;

/**
 * A model as a graph, and what became of its nodes on the way.
 *
 * @param notices what a user should know, such as that weights were converted
 * @param folded the model's nodes that left no node in the graph, as shape arithmetic does
 * @param sourceNodes how many nodes the model has, with its functions inlined and without its
 *     {@code Constant} nodes
 */
public record Imported(Graph graph, List<String> notices, List<Source> folded, int sourceNodes) {
  public Imported {
    notices = List.copyOf(notices);
    folded = List.copyOf(folded);
  }

  public Imported withNotice(String notice) {
    return new Imported(graph, Lists.concat(notices, List.of(notice)), folded, sourceNodes);
  }

  /** Returns this with a graph that has grown from its own. */
  public Imported with(Graph grown) {
    return new Imported(
        grown, notices, folded, sourceNodes + grown.work().size() - graph.work().size());
  }
}
