package dev.ingot.ir.autodiff;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.PlainCalls;
import dev.ingot.ir.graph.TableSyncs;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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
   * @param targets names of {@code f32} parameters, inputs and tables. A table's gradient is
   *     pushed.
   * @throws UnsupportedException naming each op on the way that has no gradient
   */
  public static Gradients of(Graph forward, String loss, Collection<String> targets) {
    return of(forward, loss, targets, Map.of());
  }

  /**
   * As the other {@code of}, with the value that counts clicks for some tables. For any other it is
   * the input {@code label}, if that has one float for each example.
   */
  public static Gradients of(
      Graph forward, String loss, Collection<String> targets, Map<String, String> clicks) {
    Set<String> wanted = new LinkedHashSet<>(targets);
    Graph graph = PlainCalls.of(TableSyncs.remove(forward)).withTrainable(wanted);
    List<Node> sources = wanted.stream().map(name -> floats(graph, name)).toList();
    for (Node source : sources) {
      if (source.computation().isPresent()) {
        throw new IngotException(
            source.place() + ": " + source + " is computed, so it cannot be trained");
      }
    }
    Map<Node, Node> counted = new HashMap<>();
    Optional<Node> label =
        graph.node("label").filter(graph.inputs()::contains).filter(Gradients::isClick);
    for (Node table : graph.tables()) {
      Optional.ofNullable(clicks.get(table.name()))
          .map(name -> floats(graph, name))
          .or(() -> label)
          .ifPresent(click -> counted.put(table, click));
    }
    Map<Node, Node> gradients =
        new Backpropagation(graph, sources, counted).from(floats(graph, loss));
    Map<String, String> outputs = new LinkedHashMap<>();
    for (Node source : sources) {
      Node gradient = gradients.get(source);
      if (gradient != null) {
        if (!graph.isOutput(gradient)) {
          graph.addOutput(gradient);
        }
        outputs.put(source.name(), gradient.name());
      }
    }

    return new Gradients(graph, Collections.unmodifiableMap(outputs));
  }

  /** Returns a detached node for the mean of all elements of {@code value}, as a scalar. */
  public static Node mean(Node value) {
    OpCall mean =
        OpCall.of(Reduce.REDUCE_MEAN).with(Attributes.AXES, Lists.range(0, value.type().rank()));
    return Node.call(OpCall.reshape(List.of()), Node.call(mean, value));
  }

  /** Tells whether a value has one float for each example. */
  public static boolean isClick(Node label) {
    TensorType type = label.type();
    return type.element() == ElementType.F32
        && (type.rank() == 1 || (type.rank() == 2 && type.size(1).is(1)));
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
