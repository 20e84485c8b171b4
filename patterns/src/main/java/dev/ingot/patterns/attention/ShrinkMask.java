package dev.ingot.patterns.attention;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.type.TensorType;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Keeps an attention's mask from being stored for each query and key. Its causal or sliding-window
 * part becomes attributes, and what is only broadcast is computed before that.
 */
public final class ShrinkMask implements Rewrite {
  @Override
  public String name() {
    return "shrink-attention-mask";
  }

  @Override
  public boolean startsAt(Op op) {
    return op == Matmul.ATTENTION;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    if (root.operands().size() < 4) {
      return Stream.empty();
    }
    try {
      return shrink(root).stream();
    } catch (IngotException unfit) {
      return Stream.of(
          Match.Rejected.apartFrom(root.operand(3), String.valueOf(unfit.getMessage())));
    }
  }

  private static Optional<Match> shrink(Node root) {
    OpCall call = root.plainCall().orElseThrow();
    Scoring scoring = Scoring.of(call);
    Node given = root.operand(3);
    TensorType keys =
        call.permuted(
                root.operands().stream().map(Node::type).toList(),
                (transpose, x) -> x.withShape(Lists.pick(x.shape(), transpose.get(Movement.PERM))))
            .get(1);
    MaskByDistance mask = new MaskByDistance(given, root.type().size(-2), keys.size(-2));
    Optional<Band> band = scoring.isBanded() ? Optional.empty() : Band.of(mask, scoring.fill());
    Node rest = band.map(Band::rest).orElseGet(mask::anywhere);
    if (band.isEmpty() && longAxes(rest) >= longAxes(given)) {
      return scoring.isBanded() || mask.steps().isEmpty()
          ? Optional.empty()
          : Optional.of(
              Match.Rejected.apartFrom(
                  given,
                  "that mask is stored in full, as it is no causal mask or sliding window with a fill of -1e30 or below"));
    }
    OpCall shrunk = band.map(found -> found.applyTo(call)).orElse(call);
    boolean needless = Band.isNeutral(rest) && Scoring.of(shrunk).isBanded();
    List<Node> operands =
        Lists.concat(root.operands().subList(0, 3), needless ? List.of() : List.of(rest));
    return Optional.of(
        new Match.Found(
            new Patch(Map.of(root, Node.call(shrunk, operands)), List.of(), mask.read())));
  }

  private static long longAxes(Node mask) {
    return mask.type().shape().stream().filter(size -> !size.is(1)).count();
  }
}
