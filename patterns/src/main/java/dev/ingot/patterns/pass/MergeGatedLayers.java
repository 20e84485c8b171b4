package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.type.TensorType;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Makes one kernel of {@code activation(linear(x, gate)) * linear(x, up)}, as in a gated
 * feed-forward layer. A product that a pointwise op reads is left alone, to take that as a post-op.
 */
public final class MergeGatedLayers implements Rewrite {
  @Override
  public String name() {
    return "merge-gated-layers";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Binary.MUL;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    if (root.type().element() != ElementType.F32
        || graph.users(root).stream().anyMatch(MergeGatedLayers::couldBePostOp)) {
      return Stream.empty();
    }
    return Stream.of(0, 1).flatMap(i -> merge(root, root.operand(i), root.operand(1 - i)).stream());
  }

  private static boolean couldBePostOp(Node node) {
    return node.plainCall().filter(call -> call.op().has(Trait.POST_OP)).isPresent();
  }

  private static Optional<Match> merge(Node root, Node gate, Node up) {
    Optional<OpCall> gated =
        gate.computation()
            .filter(layer -> up.plainCall().equals(Optional.of(layer.head())))
            .flatMap(MergeGatedLayers::gated);
    if (gated.isEmpty() || gate.operand(0) != up.operand(0)) {
      return Optional.empty();
    }
    if (!weights(gate).equals(weights(up))
        || !Stream.of(gate, up)
            .allMatch(
                layer -> Lists.from(layer.operands(), 1).stream().allMatch(Node::isConstant))) {
      return Optional.of(
          Match.Rejected.apartFrom(
              up, "the two layers do not have constant weights and biases of one shape"));
    }
    List<Node> operands = new ArrayList<>(List.of(up.operand(0)));
    for (int i = 1; i < up.operands().size(); i++) {
      operands.addAll(List.of(gate.operand(i), up.operand(i)));
    }
    return Optional.of(
        new Match.Found(
            new Patch(
                Map.of(root, Node.call(gated.get(), operands)), List.of(gate, up), List.of())));
  }

  private static Optional<OpCall> gated(Computation layer) {
    List<OpCall> postOps = layer.postOps().stream().map(PostOp::call).toList();
    return Stream.of(Gated.GateFunction.values())
        .filter(activation -> postOps.equals(List.of(activation.call())))
        .findFirst()
        .flatMap(activation -> Gated.of(layer.head(), activation));
  }

  private static List<TensorType> weights(Node layer) {
    return layer.operands().stream().skip(1).map(Node::type).toList();
  }
}
