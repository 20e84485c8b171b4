package dev.ingot.ir.graph;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Adds the backward graph to a forward one. It is made of ordinary nodes, so every later pass
 * treats it like the rest.
 *
 * <pre>{@code
 * Gradients backward = Gradients.of(graph, "loss", List.of("w", "b"));
 * Map<String, Tensor> outputs = Evaluator.run(backward.graph(), inputs);
 * Tensor ofW = outputs.get(backward.outputs().get("w"));
 * }</pre>
 *
 * @param graph the forward graph and its outputs, followed by the gradients
 * @param outputs for each target that has an effect on the loss, the name of its gradient
 */
public record Gradients(Graph graph, Map<String, String> outputs) {
  /**
   * Differentiates the mean of all elements of {@code loss}. The parameters among the {@code
   * targets} become trainable, and all others frozen.
   *
   * @param targets names of {@code f32} parameters and inputs
   * @throws UnsupportedException naming each op on the way that has no gradient
   */
  public static Gradients of(Graph forward, String loss, Collection<String> targets) {
    Set<String> wanted = new LinkedHashSet<>(targets);
    Graph graph =
        PlainCalls.of(forward)
            .rebuild(
                (node, operands) ->
                    node.definition() instanceof Definition.Parameter parameter
                        ? Node.parameter(
                            node.type(), parameter.initializer(), wanted.contains(node.name()))
                        : node.withOperands(operands));
    List<Node> sources = wanted.stream().map(name -> floats(graph, name)).toList();
    for (Node source : sources) {
      if (source.computation().isPresent()) {
        throw new IngotException(
            source.place() + ": " + source + " is computed, so it cannot be trained");
      }
    }
    Map<Node, Node> gradients = new Sweep(graph, sources).from(floats(graph, loss));
    Map<String, String> outputs = new LinkedHashMap<>();
    for (Node source : sources) {
      Node gradient = gradients.get(source);
      if (gradient != null) {
        graph.addOutput(gradient);
        outputs.put(source.name(), gradient.name());
      }
    }
    graph.removeUnused();
    return new Gradients(graph, Collections.unmodifiableMap(outputs));
  }

  private static Node floats(Graph graph, String name) {
    Node node =
        graph
            .node(name)
            .orElseThrow(
                () -> new IngotException("graph " + graph.name() + " has no value " + name));
    if (node.type().element() != ElementType.F32) {
      throw new IngotException(
          "%s: %s is %s, but only f32 has a gradient".formatted(node.place(), node, node.type()));
    }
    return node;
  }
}
