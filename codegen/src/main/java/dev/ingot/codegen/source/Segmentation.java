package dev.ingot.codegen.source;

import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Cuts a graph or a subgraph into phases. Even phases are statements of the generated class, such
 * as branches and loops. Odd ones are segments, which the runtime plans. Each node runs as early as
 * it can, so there are few segments, and the first depends on no size that the data decides.
 */
final class Segmentation {
  /** Copying so many elements into a plan costs no more than ending the plan. */
  private static final long SMALL = 4096;

  /**
   * A segment as a graph of its own.
   *
   * @param operands what its first inputs stand for
   * @param sizes the symbols that its further inputs tell it, since no operand shows them
   * @param results what its outputs stand for
   */
  record Piece(Graph graph, List<Node> operands, List<String> sizes, List<Node> results) {}

  private final Graph graph;
  private final Optional<Set<String>> changing;
  private final Map<Node, Integer> phases = new HashMap<>();
  private final List<List<Node>> members = new ArrayList<>();

  /** The nodes that read only constants and sizes. Each segment that needs one makes its own. */
  private final Set<Node> sourceless = new HashSet<>();

  /**
   * Gives each node its phase.
   *
   * @param changing if the graph is within a loop, the sizes that change between iterations
   */
  Segmentation(Graph graph, Optional<Set<String>> changing) {
    this.graph = graph;
    this.changing = changing;
    for (Node node : graph.nodes()) {
      int earliest = graph.prerequisites(node).stream().mapToInt(this::phase).max().orElse(0);
      boolean planned = !isStatement(node);
      int phase = earliest + (earliest + (planned ? 1 : 0)) % 2;
      phases.put(node, phase);
      while (members.size() <= phase) {
        members.add(new ArrayList<>());
      }
      members.get(phase).add(node);
      if (planned && sourceless.containsAll(node.operands())) {
        sourceless.add(node);
      }
    }
  }

  int phaseCount() {
    return members.size();
  }

  List<Node> nodes(int phase) {
    return members.get(phase);
  }

  /** Returns the segment of an odd phase, unless nothing reads what it would compute. */
  Optional<Piece> segment(int phase) {
    List<Node> results = nodes(phase).stream().filter(this::leavesSegment).toList();
    if (results.isEmpty()) {
      return Optional.empty();
    }
    Set<Node> needed = new HashSet<>(results);
    List<Node> order = graph.nodes();
    for (int i = order.size() - 1; i >= 0; i--) {
      if (needed.contains(order.get(i)) && isMadeIn(phase, order.get(i))) {
        needed.addAll(order.get(i).operands());
      }
    }
    order.retainAll(needed);
    List<Node> operands = order.stream().filter(node -> !isMadeIn(phase, node)).toList();
    return Optional.of(piece(order, operands, results));
  }

  private Piece piece(List<Node> nodes, List<Node> operands, List<Node> results) {
    Graph part = graph.emptyCopy();
    Map<Node, Node> copies = new HashMap<>();
    Set<String> sizes = new LinkedHashSet<>();
    nodes.forEach(node -> node.type().shape().forEach(size -> sizes.addAll(size.symbols())));
    operands.forEach(value -> copies.put(value, part.add(value.name(), Node.input(value.type()))));
    nodes.stream()
        .filter(node -> !copies.containsKey(node))
        .forEach(node -> sizes.addAll(node.symbols()));
    sizes.removeIf(
        symbol ->
            operands.stream().anyMatch(value -> value.type().shape().contains(Dim.symbol(symbol))));
    for (String symbol : sizes) {
      TensorType empty = new TensorType(ElementType.BOOL, List.of(Dim.ZERO, Dim.symbol(symbol)));
      part.add(part.freshName(symbol + ".size"), Node.input(empty));
    }
    for (Node node : nodes) {
      if (!copies.containsKey(node)) {
        copies.put(node, part.addLike(node, node.operands().stream().map(copies::get).toList()));
      }
    }
    for (Node result : results) {
      Node copy = Objects.requireNonNull(copies.get(result));
      part.addOutput(copy.isLiteral() ? part.add(part.freshName("constant"), copy) : copy);
    }
    return new Piece(part, operands, List.copyOf(sizes), results);
  }

  private boolean isMadeIn(int phase, Node node) {
    return phase(node) == phase || sourceless.contains(node);
  }

  private boolean leavesSegment(Node node) {
    return graph.isOutput(node)
        || graph.users(node).stream()
            .anyMatch(user -> phase(user) % 2 == 0 || !isMadeIn(phase(user), node));
  }

  private boolean isStatement(Node node) {
    return node.definition() instanceof Definition.Input
        || node.definition() instanceof Control
        || node.definition() instanceof Definition.Result
        || node.is(DataDependent.DEFINE_SIZE)
        || picksFromOuterValue(node)
        || appends(node);
  }

  /** A plan would copy the whole value in each iteration, to read a small part of it. */
  private boolean picksFromOuterValue(Node node) {
    if (changing.isEmpty() || !node.is(Indexing.GATHER)) {
      return false;
    }
    Node data = node.operand(0);
    return data.definition() instanceof Definition.Input
        && !(data.type().isStatic() && data.type().elementCount().value() <= SMALL);
  }

  /** A plan would have to be made for each length of a value that a loop appends to. */
  private boolean appends(Node node) {
    return node.is(Assembly.CONCAT)
        && !Collections.disjoint(node.symbols(), changing.orElse(Set.of()))
        && graph.users(node).stream().allMatch(user -> user.definition() instanceof Control);
  }

  private int phase(Node node) {
    return Objects.requireNonNull(phases.get(node));
  }
}
