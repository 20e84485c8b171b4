package dev.ingot.ir.graph;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Formula;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.function.BiFunction;

/** Undoes fusion: each post-op and each transposed reading becomes a node of its own again. */
public final class PlainCalls {
  private PlainCalls() {}

  /** Returns a copy of {@code graph} in which every computed node is one call without perms. */
  public static Graph of(Graph graph) {
    return rebuild(graph, PlainCalls::call);
  }

  /** As {@link #of}, and each op that a formula defines becomes the calls of that. */
  public static Graph withoutComposites(Graph graph) {
    return rebuild(
        graph,
        (call, operands) ->
            call.op() instanceof Composite composite
                ? composite.expand(
                    call,
                    operands.get(0),
                    number ->
                        Node.constant(Tensor.scalar(number).cast(operands.get(0).type().element())),
                    Node::call)
                : defined(call(call, operands)));
  }

  private static Node defined(Node node) {
    return Formula.defining(
            node.plainCall().orElseThrow(), node.operands().stream().map(Node::type).toList())
        .map(formula -> formula.build(node.operands(), Node::literal, Node::call))
        .orElse(node);
  }

  private static Graph rebuild(Graph graph, BiFunction<OpCall, List<Node>, Node> step) {
    return Subgraphs.rebuild(
        graph,
        (node, operands) ->
            node.computation()
                .map(computation -> computation.apply(operands, step))
                .orElseGet(() -> node.withOperands(operands)));
  }

  private static Node call(OpCall call, List<Node> operands) {
    OpCall plain = call;
    for (Attribute<List<Integer>> perm : call.op().signature().operandPerms()) {
      plain = plain.with(perm, List.of());
    }
    return Node.call(plain, call.permuted(operands, PlainCalls::transposed));
  }

  private static Node transposed(OpCall transpose, Node x) {
    if (!x.is(Movement.TRANSPOSE)) {
      return Node.call(transpose, x);
    }
    List<Integer> first = x.plainCall().orElseThrow().get(Movement.PERM);
    return Node.call(
        OpCall.transpose(Lists.pick(first, transpose.get(Movement.PERM))), x.operand(0));
  }
}
