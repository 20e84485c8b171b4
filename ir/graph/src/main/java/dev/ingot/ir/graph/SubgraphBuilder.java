package dev.ingot.ir.graph;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Makes a subgraph of the nodes that a graph gets from now on. Until then they are the graph's own,
 * so they read earlier values as any node does, and those become what the subgraph captures. An
 * input among them is one that the subgraph gets from its owner.
 *
 * <pre>{@code
 * SubgraphBuilder branch = new SubgraphBuilder(graph);
 * Node a = graph.add("a", Node.call(Unary.RELU, x));
 * SubgraphBuilder.Closure whenTrue = branch.finish("then", List.of(a));
 * }</pre>
 */
public final class SubgraphBuilder {
  /** A subgraph, and the values around it that its last inputs stand for. */
  public record Closure(Graph graph, List<Node> captured) {}

  private final Graph host;
  private final int start;

  public SubgraphBuilder(Graph host) {
    this.host = host;
    this.start = host.serial();
  }

  /** Moves the new nodes into a subgraph with these outputs. */
  public Closure finish(String name, List<Node> outputs) {
    return finish(name, outputs, node -> false);
  }

  /** As the other {@code finish}, but some new nodes without operands {@code stay} outside. */
  public Closure finish(String name, List<Node> outputs, Predicate<Node> stay) {
    List<Node> named = new ArrayList<>();
    for (Node output : outputs) {
      // An output needs a name, and one that no other output has.
      boolean hasOwnName = host.contains(output) && !output.isLiteral() && !named.contains(output);
      named.add(hasOwnName ? output : host.add(host.freshName(name + ".result"), output));
    }
    List<Node> inner = host.addedSince(start).stream().filter(stay.negate()).toList();
    Closure closure = copy(name, inner, named);
    host.remove(inner);
    return closure;
  }

  /** Removes the new nodes, but for some without operands that {@code stay}. */
  public void discard(Predicate<Node> stay) {
    host.remove(host.addedSince(start).stream().filter(stay.negate()).toList());
  }

  private static Closure copy(String name, List<Node> inner, List<Node> outputs) {
    Graph graph = new Graph(name);
    Map<Node, Node> copies = new HashMap<>();
    for (Node node : inner) {
      if (node.definition() instanceof Definition.Input) {
        copies.put(node, graph.addLike(node, List.of()));
      }
    }
    Set<Node> isInner = new HashSet<>(inner);
    List<Node> read = new ArrayList<>();
    inner.forEach(node -> read.addAll(node.operands()));
    read.addAll(outputs);
    List<Node> captured = new ArrayList<>();
    for (Node value : read) {
      if (value.isLiteral()) {
        copies.computeIfAbsent(value, literal -> literal.copyOver(List.of()));
      } else if (!isInner.contains(value) && !copies.containsKey(value)) {
        captured.add(value);
        copies.put(value, graph.add(value.name(), Node.input(value.type())));
      }
    }
    for (Node node : inner) {
      if (!copies.containsKey(node)) {
        copies.put(node, graph.addLike(node, node.operands().stream().map(copies::get).toList()));
      }
    }
    outputs.forEach(output -> graph.addOutput(Objects.requireNonNull(copies.get(output))));
    return new Closure(graph, captured);
  }
}
