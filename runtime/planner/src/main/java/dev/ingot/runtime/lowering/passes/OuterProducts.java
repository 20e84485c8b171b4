package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns each matmul whose sums have one term, such as that for a decoder's rotary angles, into a
 * broadcast product. It then needs no oneDNN, and its plan serves any length.
 */
public final class OuterProducts {
  private OuterProducts() {}

  public static Program multiplied(Program program, RewriteLog log) {
    List<ProgramNode> nodes = new ArrayList<>();
    for (ProgramNode node : program.nodes()) {
      Operation operation = node.operation();
      if (operation.op() instanceof Matmul matmul
          && matmul == Matmul.MATMUL
          && operation.operand(0).shape().symFromEnd(1).is(1)) {
        log.remark(
            node, PlanRemark.of(Topic.ALGORITHM, "a pointwise product, as each sum has one term"));
        nodes.add(product(node));
      } else {
        nodes.add(node);
      }
    }
    return program.withNodes(nodes);
  }

  /** A transposition that follows moves to the factors, so that the result is written row-major. */
  private static ProgramNode product(ProgramNode node) {
    Operation matmul = node.operation();
    List<BoundPostOp<Value>> postOps = node.postOps();
    Permutation order = Permutation.identity(matmul.shape().rank());
    if (!postOps.isEmpty() && postOps.get(0).transposition().isPresent()) {
      order = postOps.get(0).transposition().get();
      postOps = Lists.from(postOps, 1);
    }
    List<Value> factors = new ArrayList<>();
    for (Value factor : matmul.operands()) {
      factors.add(
          factor
              .expanded(matmul.shape().toList().toArray(new Number[0]))
              .transposed(order.toList().stream().mapToInt(axis -> axis).toArray()));
    }
    Operation product =
        new Operation(OpCall.of(Binary.MUL), List.copyOf(factors), matmul.shape().permuted(order));
    return node.with(product, postOps, node.result());
  }
}
