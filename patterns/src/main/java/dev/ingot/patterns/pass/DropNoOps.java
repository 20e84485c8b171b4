package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.SizeGuard;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.view.Permutation;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Drops what changes nothing: a zero term, a factor of one, or a cast or a move that does neither.
 */
public final class DropNoOps implements Rewrite {
  private static final Map<Op, Double> NEUTRAL =
      Map.of(Binary.ADD, 0.0, Binary.SUB, 0.0, Binary.MUL, 1.0, Binary.DIV, 1.0);

  @Override
  public String name() {
    return "drop-no-op";
  }

  @Override
  public boolean startsAt(Op op) {
    return op instanceof Movement
        || op instanceof Assembly
        || op instanceof Reduce
        || op == Conversion.CAST
        || op == SizeGuard.GUARD
        || NEUTRAL.containsKey(op);
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    Op op = root.plainCall().orElseThrow().op();
    Double neutral = NEUTRAL.get(op);
    if (neutral != null) {
      return IntStream.of(1, 0)
          .limit(op.has(Trait.COMMUTATIVE) ? 2 : 1)
          .filter(i -> isExactly(root.operand(i), neutral))
          .mapToObj(i -> new Match.Found(Patch.replacing(root, root.operand(1 - i))));
    }
    return root.type().equals(root.operand(0).type()) && keepsOrder(root.plainCall().orElseThrow())
        ? Stream.of(new Match.Found(Patch.replacing(root, root.operand(0))))
        : Stream.empty();
  }

  /**
   * A rule would take a factor within 1e-5 of one for one, and so drop a small effect altogether.
   */
  private static boolean isExactly(Node node, double value) {
    return node.isConstant()
        && node.type().elementCount().is(1)
        && node.load().getDouble(0) == value;
  }

  private static boolean keepsOrder(OpCall call) {
    if (call.op() == Movement.TRANSPOSE) {
      return Permutation.isIdentity(call.get(Movement.PERM));
    }
    if (call.op() == Movement.SLICE) {
      return call.get(Movement.STEP) == 1;
    }
    return call.readsPlainly();
  }
}
