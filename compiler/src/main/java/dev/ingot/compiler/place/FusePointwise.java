package dev.ingot.compiler.place;

import dev.ingot.codegen.cuda.GpuKernels;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Trait;
import dev.ingot.patterns.rewrite.FoldingBudget;
import dev.ingot.patterns.rewrite.Match;
import dev.ingot.patterns.rewrite.Patch;
import dev.ingot.patterns.rewrite.Rewrite;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Makes a pointwise op a post-op of whatever computes its operand. The fuse stage does so only
 * where a CPU gains, but on a GPU every launch has a price, and every kernel has an epilogue.
 */
public final class FusePointwise implements Rewrite {
  /** It bounds the code of one kernel. */
  private static final int MAX_POST_OPS = 64;

  @Override
  public String name() {
    return "chain-pointwise";
  }

  @Override
  public boolean startsAt(Op op) {
    return op.has(Trait.UNARY) || op.has(Trait.BINARY) || op == Conversion.CAST;
  }

  @Override
  public Stream<Match> propose(Graph graph, Node root, FoldingBudget budget) {
    return IntStream.range(0, root.operands().size())
        .filter(position -> takesPostOp(root.operand(position), root))
        .mapToObj(position -> fused(root, position));
  }

  private static boolean takesPostOp(Node producer, Node root) {
    return producer.isWork()
        && !producer.is(Movement.TRANSPOSE)
        && producer
            .computation()
            .filter(c -> !c.head().op().has(Trait.KERNEL) && c.postOps().size() < MAX_POST_OPS)
            .isPresent()
        && producer.operands().size() < GpuKernels.MAX_OPERANDS
        && root.operands().stream().allMatch(other -> other.type().broadcastsInto(producer.type()))
        && GpuKernels.objection(producer).isEmpty()
        && GpuKernels.objection(root).isEmpty();
  }

  private static Match fused(Node root, int position) {
    List<Node> others = new ArrayList<>(root.operands());
    Node producer = others.remove(position);
    Node fusedNode = producer.then(root.plainCall().orElseThrow(), position, others);
    return new Match.Found(new Patch(Map.of(root, fusedNode), List.of(producer), List.of()));
  }
}
