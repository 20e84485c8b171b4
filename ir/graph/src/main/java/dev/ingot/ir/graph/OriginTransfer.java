package dev.ingot.ir.graph;

import dev.ingot.ir.op.Movement;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Decides which source nodes, and which node names, the nodes of a replacement stand for. */
final class OriginTransfer {
  private OriginTransfer() {}

  /**
   * Gives the nodes that took over from the {@code removed} ones their origins, and returns the
   * union of those.
   */
  static Origin assign(Map<Node, Node> replacements, List<Node> added, List<Node> removed) {
    List<Node> computed = removed.stream().filter(node -> node.computation().isPresent()).toList();
    Origin origin = originOf(computed);
    Set<Node> onConstants = onConstants(added);
    for (Node node : added) {
      if (replacements.containsValue(node) || !onConstants.contains(node)) {
        node.locate(node.site(), origin);
      }
    }
    replacements.forEach(
        (old, result) -> {
          if (result.computation().isPresent() && !added.contains(result)) {
            result.locate(result.site(), Origin.union(List.of(origin, result.origin())));
          } else if (moves(result) && !moves(old) && added.contains(result.operand(0))) {
            changePlaces(old, result, computed);
          }
        });
    return origin;
  }

  /**
   * A data movement has sunk below the work of {@code old}, and each keeps its own name and
   * sources.
   */
  private static void changePlaces(Node old, Node move, List<Node> removed) {
    List<Node> moves = removed.stream().filter(OriginTransfer::moves).toList();
    if (!moves.isEmpty()) {
      Node work = move.operand(0);
      work.identify(work.name(), old.label());
      work.locate(work.site(), originOf(removed.stream().filter(node -> !moves(node)).toList()));
      move.identify(move.name(), moves.get(moves.size() - 1).label());
      move.locate(move.site(), originOf(moves));
    }
  }

  /** Returns those of {@code nodes}, given operands first, that depend on constants alone. */
  static Set<Node> onConstants(List<Node> nodes) {
    Set<Node> found = new HashSet<>();
    for (Node node : nodes) {
      if (node.operands().stream().allMatch(x -> x.isConstant() || found.contains(x))) {
        found.add(node);
      }
    }
    return found;
  }

  private static boolean moves(Node node) {
    return node.plainCall().filter(call -> call.op() instanceof Movement).isPresent();
  }

  private static Origin originOf(List<Node> nodes) {
    return Origin.union(nodes.stream().map(Node::origin).toList());
  }
}
