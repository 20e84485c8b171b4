package dev.ingot.codegen.cuda;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Op;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Leaves pointwise nodes to the kernel of their reader. That covers what post-ops cannot say: a
 * comparison, a choice, and the side branches of an expression.
 */
final class Inlining {
  private final Graph graph;

  /** The calls and operands that each reader has taken over so far. */
  private final Map<Node, Integer> taken = new HashMap<>();

  Inlining(Graph graph) {
    this.graph = graph;
  }

  /**
   * Returns the value of {@code node} for its reader to compute, if it needs no kernel of its own.
   */
  Optional<View> of(Node node, List<View> operands) {
    List<Node> users = graph.users(node);
    if (users.size() != 1 || !isInlinable(node) || !readsEachElementOnce(users.get(0), node)) {
      return Optional.empty();
    }
    Node reader = users.get(0);
    int size =
        taken.getOrDefault(reader, 0)
            + taken.getOrDefault(node, 0)
            + (int) computation(node).calls().count()
            + operands.size();
    if (size + reader.operands().size() > GpuKernels.MAX_OPERANDS) {
      return Optional.empty();
    }
    taken.put(reader, size);
    List<Integer> order = ElementKernels.orderOfFirstFull(operands, node.type().shape());
    return Optional.of(
        View.dense(
            new Backing.Inlined(node, operands),
            node.type().element(),
            node.type().shape(),
            order));
  }

  /** A node that can fail keeps its kernel, so that the failure has its name. */
  private static boolean isInlinable(Node node) {
    return computation(node)
        .calls()
        .allMatch(call -> PointwiseCode.covers(call.op()) && !canFail(call.op(), node));
  }

  private static boolean canFail(Op op, Node node) {
    return PointwiseCode.divides(op)
        && node.operands().stream().anyMatch(operand -> operand.type().element().isInteger());
  }

  private static boolean readsEachElementOnce(Node reader, Node node) {
    int position = reader.operands().indexOf(node);
    Computation computation = computation(reader);
    return position == reader.operands().lastIndexOf(node)
        && (position >= computation.arity() || PointwiseCode.covers(computation.head().op()))
        && node.type().elementCount().equals(reader.type().elementCount());
  }

  private static Computation computation(Node node) {
    return node.computation().orElseThrow();
  }
}
