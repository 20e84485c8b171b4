package dev.ingot.compiler.inspect;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Movement;
import java.util.List;

/** How every report names what a computed node does. */
public final class Kernels {
  private Kernels() {}

  public static String op(Node node) {
    return node.computation().orElseThrow().head().op().mnemonic();
  }

  /** A transposition in the chain is the layout of the result, not work, so it is left out. */
  public static List<String> postOps(Node node) {
    return node.computation().orElseThrow().postOps().stream()
        .map(postOp -> postOp.call().op())
        .filter(op -> op != Movement.TRANSPOSE)
        .map(op -> op.mnemonic())
        .toList();
  }
}
