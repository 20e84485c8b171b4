package dev.ingot.patterns.pass;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Permutations;
import dev.ingot.ir.op.Reduce;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.stream.Stream;

/** Drops the ops that can only change a type, or move elements, where they do neither. */
public final class DropNoOps implements Rewrite {
  @Override
  public String name() {
    return "drop-no-op";
  }

  @Override
  public boolean startsAt(Op op) {
    return op instanceof Movement
        || op instanceof Assembly
        || op instanceof Reduce
        || op == Conversion.CAST;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root) {
    return root.type().equals(root.operand(0).type()) && keepsOrder(root.plainCall().orElseThrow())
        ? Stream.of(new Match.Found(Patch.replacing(root, root.operand(0))))
        : Stream.empty();
  }

  private static boolean keepsOrder(Call call) {
    if (call.op() == Movement.TRANSPOSE) {
      return Permutations.isIdentity(call.get(Movement.PERM));
    }
    if (call.op() == Movement.SLICE) {
      return call.get(Movement.STEP) == 1;
    }
    return call.op().signature().operandPerms().stream().allMatch(perm -> call.get(perm).isEmpty());
  }
}
