package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.tensor.UnsupportedException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Places what moves between a table and the host: one sync that pulls the rows for all bags of a
 * table, and one after each push.
 */
public final class TableSyncs {
  private static final Site ON_HOST = new Site(Optional.of(new Device.Host()), false);

  private TableSyncs() {}

  /** Returns the graph with its syncs, or the graph itself if it has no table. */
  public static Graph insert(Graph graph) {
    if (graph.tables().isEmpty()) {
      return graph;
    }
    Graph placed = graph.emptyCopy();
    Map<Node, Node> copies = new HashMap<>();
    Map<Node, Node> pulls = new HashMap<>();
    graph.inputs().forEach(input -> copies.put(input, placed.addLike(input, List.of())));
    for (Node node : graph.nodes()) {
      List<Node> operands = node.operands().stream().map(copies::get).toList();
      if (readsInput(node)) {
        Node rows =
            pulls.computeIfAbsent(node.operand(0), table -> pull(graph, table, copies, placed));
        copies.put(node, placed.addLike(node, List.of(rows, operands.get(1))));
      } else if (node.is(Indexing.EMBEDDING_BAG_PUSH)) {
        String name = placed.freshName(node.name() + ".merged");
        Node merged =
            placed.add(name, name, node.withOperands(operands), node.site(), node.origin());
        copies.put(node, sync(placed, node.name(), List.of(operands.get(0), merged)));
      } else {
        copies.computeIfAbsent(node, any -> placed.addLike(node, operands));
      }
    }
    graph.outputs().stream().map(copies::get).forEach(placed::addOutput);
    graph.checks().forEach(placed::addCheck);
    return placed;
  }

  /** Returns the graph without such syncs, which is the graph itself if it has none. */
  public static Graph remove(Graph graph) {
    if (graph.nodes().stream().noneMatch(TableSyncs::isTableSync)) {
      return graph;
    }
    Graph plain = graph.copy();
    for (Node node : plain.nodes()) {
      if (isTableSync(node) && plain.contains(node)) {
        plain.replace(Map.of(node, node.operand(node.type().isRagged() ? 0 : 1)));
      }
    }
    return plain;
  }

  /**
   * Checks a graph without syncs. Pushes run after all else, and one that is no output would be
   * dropped as dead code.
   */
  public static void checkPushes(Graph graph) {
    for (Node node : graph.nodes()) {
      if (node.is(Indexing.EMBEDDING_BAG_PUSH)
          && (!graph.isOutput(node) || !graph.users(node).isEmpty())) {
        throw new UnsupportedException(
            node.place() + ": " + node + " is a push, so it must be an output that no node reads");
      }
    }
  }

  private static Node pull(Graph graph, Node table, Map<Node, Node> copies, Graph placed) {
    List<Node> keys =
        graph.users(table).stream()
            .filter(TableSyncs::readsInput)
            .map(bag -> bag.operand(1))
            .distinct()
            .toList();
    return sync(
        placed,
        placed.freshName(table.name() + ".rows"),
        Lists.concat(List.of(table), keys).stream().map(copies::get).toList());
  }

  private static Node sync(Graph placed, String name, List<Node> operands) {
    return placed.add(
        name, name, Node.call(OpCall.of(Placement.SYNC), operands), ON_HOST, Origin.NONE);
  }

  /** Keys that are computed cannot be pulled ahead of the plan, and no code is made for them. */
  private static boolean readsInput(Node node) {
    return node.is(Indexing.EMBEDDING_BAG)
        && node.operand(1).definition() instanceof Definition.Input;
  }

  private static boolean isTableSync(Node node) {
    return node.is(Placement.SYNC) && node.operands().size() > 1;
  }
}
