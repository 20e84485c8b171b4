package dev.ingot.codegen.cuda;

import dev.ingot.codegen.cuda.GpuRemarks.Decision;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Placement;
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
  private final GpuRemarks remarks;

  /** The calls and operands that each reader has taken over so far. */
  private final Map<Node, Integer> taken = new HashMap<>();

  Inlining(Graph graph, GpuRemarks remarks) {
    this.remarks = remarks;
    this.graph = graph;
  }

  /**
   * Returns the value of {@code node} for its reader to compute, if it needs no kernel of its own.
   */
  Optional<View> of(Node node, List<View> operands) {
    if (!computation(node).calls().allMatch(call -> PointwiseCode.covers(call.op()))) {
      return Optional.empty();
    }
    Optional<String> obstacle = obstacle(node);
    if (obstacle.isPresent()) {
      remarks.add(node, Decision.INLINE, "%s keeps its kernel, as %s", node, obstacle.get());
      return Optional.empty();
    }
    Node reader = graph.users(node).get(0);
    taken.put(reader, sizeWith(reader, node));
    remarks.add(
        node,
        Decision.INLINE,
        "%s is never stored, as its one reader %s computes it",
        node,
        reader);
    List<Integer> order = ElementKernels.orderOfFirstFull(operands, node.type().shape());
    return Optional.of(
        View.dense(
            new Backing.Inlined(node, operands),
            node.type().element(),
            node.type().shape(),
            order));
  }

  private Optional<String> obstacle(Node node) {
    List<Node> users = graph.users(node);
    if (users.size() != 1) {
      return Optional.of("it has " + users.size() + " readers");
    }
    Node reader = users.get(0);
    if (reader.is(Placement.SYNC)) {
      return Optional.of("it goes to the host");
    }
    if (computation(node).calls().anyMatch(call -> canFail(call.op(), node))) {
      return Optional.of("a division by zero must be reported under its name");
    }
    if (!readsEachElementOnce(reader, node)) {
      return Optional.of("`" + reader.name() + "` does not read it once, element by element");
    }
    return sizeWith(reader, node) + reader.operands().size() > GpuKernels.MAX_OPERANDS
        ? Optional.of("`" + reader.name() + "` has no room for more operands")
        : Optional.empty();
  }

  private int sizeWith(Node reader, Node node) {
    return taken.getOrDefault(reader, 0)
        + taken.getOrDefault(node, 0)
        + (int) computation(node).calls().count()
        + node.operands().size();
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
