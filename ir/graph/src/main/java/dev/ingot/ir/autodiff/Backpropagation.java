package dev.ingot.ir.autodiff;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Derivation;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One walk from a loss back to its sources, which applies the chain rule at each node. */
final class Backpropagation {
  private final Graph graph;

  /**
   * The floats that depend on a source, and their quantised forms. No other node needs a gradient.
   */
  private final Set<Node> varying;

  /** For each node, what its users have added to its gradient so far. */
  private final Map<Node, Node> sums = new HashMap<>();

  private final Map<Node, Node> clicks;
  private final Map<Node, Node> gradients = new HashMap<>();
  private final Map<String, List<Node>> lacking = new TreeMap<>();

  /** Takes a graph of plain calls, which it will add to, and for some tables their clicks. */
  Backpropagation(Graph graph, Collection<Node> sources, Map<Node, Node> clicks) {
    this.graph = graph;
    this.clicks = clicks;
    this.varying = new HashSet<>(sources);
    for (Node node : graph.nodes()) {
      if (node.operands().stream()
          .anyMatch(operand -> varying.contains(operand) && carries(operand, node))) {
        varying.add(node);
      }
    }
  }

  /** Adds and returns the gradient of the mean of {@code loss} for each node that it depends on. */
  Map<Node, Node> from(Node loss) {
    List<Node> backward = graph.nodes();
    Collections.reverse(backward);
    Node mean = Gradients.mean(loss).operand(0);
    pass(mean, Node.call(OpCall.reshape(mean.type().shape()), Node.literal(1)));
    for (Node node : backward) {
      Node sum = sums.remove(node);
      if (sum != null) {
        Node gradient = add(node.name() + ".grad", sum, node);
        gradients.put(node, gradient);
        pass(node, gradient);
      }
    }
    if (!lacking.isEmpty()) {
      throw new UnsupportedException(
          lacking.entrySet().stream()
              .map(Backpropagation::describe)
              .collect(Collectors.joining("\n")));
    }
    return gradients;
  }

  /** No gradient flows to an index or a bool. A quantised value stands for floats, so it counts. */
  private static boolean carries(Node operand, Node user) {
    ElementType result = user.type().element();
    return result == ElementType.F32
        || user.control().isPresent()
        || user.is(Conversion.QUANTIZE)
        || (operand.type().element() != ElementType.F32 && result != ElementType.BOOL);
  }

  /** Hands the gradient of a node on to those of its operands that vary. */
  private void pass(Node node, Node gradient) {
    if (node.definition() instanceof Definition.Result && varying.contains(node)) {
      Node owner = node.operand(0);
      lacking
          .computeIfAbsent(owner.control().orElseThrow().mnemonic(), any -> new ArrayList<>())
          .add(owner);
      return;
    }
    List<TensorType> types = node.operands().stream().map(Node::type).toList();
    List<Node> given = Lists.concat(node.operands(), List.of(node, gradient));
    for (int i = 0; i < types.size(); i++) {
      Node operand = node.operand(i);
      if (varying.contains(operand) && node.is(Indexing.EMBEDDING_BAG)) {
        push(node, gradient);
      } else if (varying.contains(operand)) {
        OpCall call = node.plainCall().orElseThrow();
        boolean quantised = operand.type().element() != ElementType.F32;
        Optional<Formula> formula =
            quantised ? Optional.empty() : Derivation.of(call, types, node.type(), i);
        if (formula.isEmpty()) {
          lacking
              .computeIfAbsent(
                  quantised ? "quantisation" : call.op().mnemonic(), op -> new ArrayList<>())
              .add(node);
          if (!quantised) {
            // Going on with any value finds the other such ops too.
            sums.putIfAbsent(operand, operand);
          }
        } else if (!formula.get().isZero()) {
          sums.merge(
              operand,
              formula.get().build(given, Node::literal, Node::call),
              (a, b) -> Node.call(Binary.ADD, a, b));
        }
      }
    }
  }

  /**
   * A table's gradient is no tensor. Each bag pushes its own, and the first stands for them all.
   */
  private void push(Node bag, Node gradient) {
    Node table = bag.operand(0);
    List<Node> operands =
        Stream.of(table, bag.operand(1), gradient, clicks.get(table))
            .filter(Objects::nonNull)
            .toList();
    OpCall call =
        new OpCall(Indexing.EMBEDDING_BAG_PUSH, bag.plainCall().orElseThrow().attributes());
    Node push = add(table.name() + ".push", Node.call(call, operands), bag);
    graph.addOutput(push);
    gradients.putIfAbsent(table, push);
  }

  private Node add(String wish, Node gradient, Node forward) {
    String name = graph.freshName(wish);
    return graph.add(
        name,
        name,
        gradient,
        Site.DEFAULT,
        Origin.of(new Source(name, name, "gradient", forward.place())));
  }

  private static String describe(Map.Entry<String, List<Node>> op) {
    List<Node> nodes = op.getValue().stream().distinct().toList();
    Node first = nodes.get(nodes.size() - 1);
    String more = nodes.size() > 1 ? " and " + (nodes.size() - 1) + " more" : "";
    return "%s: %s has no gradient, but %s%s between a trained parameter and the loss"
        .formatted(first.place(), op.getKey(), first + more, nodes.size() > 1 ? " lie" : " lies");
  }
}
