package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Device;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * Cuts a placed graph into as few phases as it can, each on one device. Even phases are the host's,
 * and odd ones the GPU's. A sync counts to the phase in which its value arrives.
 */
final class Phases {
  private final Graph graph;
  private final Map<Node, Integer> numbers = new HashMap<>();
  private final List<List<Node>> members = new ArrayList<>();

  Phases(Graph graph) {
    this.graph = graph;
    for (Node node : graph.nodes()) {
      int earliest = node.operands().stream().mapToInt(this::number).max().orElse(0);
      int parity = node.site().deviceOrHost() instanceof Device.Cuda ? 1 : 0;
      int number = earliest + (earliest + parity) % 2;
      numbers.put(node, number);
      while (members.size() <= number + 1) {
        members.add(new ArrayList<>());
      }
      members.get(number).add(node);
    }
  }

  /** Returns how many phases there are. The one after the last may be asked for, and is empty. */
  int count() {
    return members.size() - 1;
  }

  List<Node> nodes(int phase) {
    return members.get(phase);
  }

  /**
   * Returns what the host computes in a phase as a graph of its own, if there is anything.
   *
   * @param blanks an input by name for each symbol, whose first axis has that size
   */
  Optional<Graph> onHost(int phase, Map<String, Dim> blanks) {
    List<Node> computed = nodes(phase).stream().filter(this::isHostWork).toList();
    if (computed.isEmpty()) {
      return Optional.empty();
    }
    Graph part = new Graph(graph.name());
    blanks.forEach(
        (name, size) ->
            part.add(name, Node.input(new TensorType(ElementType.U8, List.of(size, Dim.ZERO)))));
    for (Node node : computed) {
      Node copy =
          node.withOperands(
              node.operands().stream().map(operand -> within(part, operand)).toList());
      Node added = part.add(node.name(), node.label(), copy, Site.DEFAULT, node.origin());
      if (graph.isOutput(node)
          || graph.users(node).stream()
              .anyMatch(user -> number(user) > phase && node.computation().isPresent())) {
        part.addOutput(added);
      }
    }
    return Optional.of(part);
  }

  /** A parameter that is an output has to be read from the weights like any other. */
  private boolean isHostWork(Node node) {
    return node.definition() instanceof Definition.Parameter
        ? graph.isOutput(node)
        : node.computation().isPresent() && !node.is(Placement.SYNC);
  }

  private static Node within(Graph part, Node value) {
    if (value.isLiteral()) {
      return value.withOperands(List.of());
    }
    boolean stored = value.definition() instanceof Definition.Parameter;
    return part.node(value.name())
        .orElseGet(
            () ->
                part.add(
                    value.name(),
                    stored ? value.withOperands(List.of()) : Node.input(value.type())));
  }

  private int number(Node node) {
    return Objects.requireNonNull(numbers.get(node));
  }
}
