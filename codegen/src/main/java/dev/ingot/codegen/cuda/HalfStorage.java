package dev.ingot.codegen.cuda;

import dev.ingot.codegen.cuda.GpuRemarks.Decision;
import dev.ingot.ir.graph.Computation;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.Pool;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Picks the values that are stored in 16 bits under the precision {@code f16}: the factors of
 * convolutions, matmuls and attention, which tensor cores would round anyway. The rest stays in
 * {@code f32}, since masks, positions and a transformer's residual stream often need its range.
 */
final class HalfStorage {
  private final boolean enabled;
  private final Set<Node> factors = new HashSet<>();
  private final Set<Node> downloaded = new HashSet<>();

  HalfStorage(Graph graph) {
    enabled = graph.precision() == Precision.F16;
    List<Node> nodes = enabled ? graph.nodes() : List.of();
    for (int i = nodes.size() - 1; i >= 0; i--) {
      Node node = nodes.get(i);
      if (node.is(Placement.SYNC) || (onlyMovesValues(node) && downloaded.contains(node))) {
        downloaded.addAll(node.operands());
      } else if (onlyMovesValues(node) && factors.contains(node)) {
        factors.addAll(node.operands());
      } else {
        node.computation()
            .map(Computation::head)
            .ifPresent(head -> factors.addAll(node.operands().subList(0, factorCount(head))));
      }
    }
  }

  /** Tells whether tensor cores read the result of {@code node} in 16 bits. */
  boolean isFactor(Node node) {
    return node.type().element() == ElementType.F32 && factors.contains(node);
  }

  /** Tells whether the result of {@code node} is stored in 16 bits, and remarks on why. */
  boolean decide(Node node, GpuRemarks remarks) {
    boolean halves = isFactor(node) && !downloaded.contains(node);
    if (enabled && node.type().element() == ElementType.F32) {
      remarks.add(
          node,
          Decision.F16,
          halves
              ? "%s is stored in 16 bits, as tensor cores would round it anyway"
              : downloaded.contains(node)
                  ? "%s stays in f32, as it goes to the host"
                  : "%s stays in f32, as it is no factor of a matmul and may need the range",
          node);
    }
    return halves;
  }

  /** Tells whether rounding a node's operands comes to the same as rounding its result. */
  private static boolean onlyMovesValues(Node node) {
    return node.plainCall()
        .map(call -> call.op())
        .filter(
            op ->
                op instanceof Movement
                    || op == Assembly.CONCAT
                    || op == Pool.MAX_POOL
                    || op == Assertion.ASSERT)
        .isPresent();
  }

  private static int factorCount(OpCall call) {
    Op op = call.op();
    if (op == Compression.COMPRESSED_LINEAR) {
      return call.get(Compression.ROUND) ? 0 : 1;
    }
    if (op == Matmul.ATTENTION) {
      return 3;
    }
    boolean multiplies =
        op == Matmul.LINEAR
            || op == Matmul.MATMUL
            || op == Convolution.CONV
            || op == Convolution.CONV_TRANSPOSE;
    return multiplies ? 2 : 0;
  }
}
