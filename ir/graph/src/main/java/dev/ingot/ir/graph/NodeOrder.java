package dev.ingot.ir.graph;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jgrapht.traverse.TopologicalOrderIterator;

/**
 * The order of a {@link Graph}'s nodes, which makes output deterministic and cycle checks local.
 */
final class NodeOrder implements Comparator<Node> {
  /**
   * A place in the order of nodes. No operand has a later {@code step} than its user, and a
   * replacement inherits the step of what it replaces.
   */
  private record Position(int step, int serial) {
    static final Comparator<Position> ORDER =
        Comparator.comparingInt(Position::step).thenComparingInt(Position::serial);
  }

  private static final int NEAR = 32;

  private final Map<Node, Position> positions = new HashMap<>();
  private int serial;

  /** Returns a number that is larger for each node that is added, and is later than every step. */
  int serial() {
    return serial;
  }

  int serial(Node node) {
    return position(node).serial();
  }

  boolean contains(Node node) {
    return positions.containsKey(node);
  }

  void add(Node node, int step) {
    positions.put(node, new Position(step, serial++));
  }

  void remove(Node node) {
    positions.remove(node);
  }

  int firstStep(Collection<Node> nodes) {
    return nodes.stream().mapToInt(node -> position(node).step()).min().orElseThrow();
  }

  @Override
  public int compare(Node a, Node b) {
    return Position.ORDER.compare(position(a), position(b));
  }

  /** The order of positions is the answer, unless a replacement came after its readers. */
  List<Node> sort(org.jgrapht.Graph<Node, Graph.Use> uses) {
    List<Node> order = new ArrayList<>(uses.vertexSet());
    order.sort(this);
    for (Node node : order) {
      for (Node operand : node.operands()) {
        if (compare(operand, node) > 0) {
          order.clear();
          new TopologicalOrderIterator<>(uses, this).forEachRemaining(order::add);
          return order;
        }
      }
    }
    return order;
  }

  /** See {@link Graph#lateOperand}. */
  Optional<Node> lateOperand(Map<Node, Node> replacements) {
    int step = firstStep(replacements.keySet());
    Set<Node> ready =
        replacements.size() == 1
            ? nearAncestors(replacements.keySet().iterator().next())
            : Set.of();
    return Walk.ancestry(
            replacements.values(),
            node -> ready.contains(node) || (contains(node) && position(node).step() < step))
        .stream()
        .filter(node -> contains(node) && !node.operands().isEmpty())
        .filter(node -> replacements.containsKey(node) || position(node).step() > step)
        .findFirst();
  }

  /**
   * Returns the nearest nodes of its own step that {@code root} is computed from. Rules can give
   * one step thousands, and a patch mostly reads these.
   */
  private Set<Node> nearAncestors(Node root) {
    Set<Node> found = new HashSet<>();
    Deque<Node> pending = new ArrayDeque<>(root.operands());
    while (!pending.isEmpty() && found.size() < NEAR) {
      Node node = pending.remove();
      if (position(node).step() == position(root).step() && found.add(node)) {
        pending.addAll(node.operands());
      }
    }
    return found;
  }

  private Position position(Node node) {
    return Objects.requireNonNull(positions.get(node));
  }
}
