package dev.ingot.runtime.program;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import java.util.List;

/** Decomposes each loss into the kernels that compute it, which keep its name and its post-ops. */
final class Losses {
  private Losses() {}

  /** Returns the kernels for {@code node}, which is itself if its loss has no decomposition. */
  static List<ProgramNode> decomposed(ProgramNode node) {
    Operation loss = node.operation();
    Value x = loss.operand(0);
    if (loss.op() == Loss.SQUARED_ERROR) {
      return List.of(
          last(node, Binary.SUB, loss.operands(), BoundPostOp.binary(Binary.POW, Value.scalar(2))));
    }
    if (loss.op() == Loss.SIGMOID_CROSS_ENTROPY) {
      ProgramNode product = first(node, OpCall.of(Binary.MUL), loss.operands());
      return List.of(
          product,
          last(node, Unary.SOFTPLUS, List.of(x), BoundPostOp.binary(Binary.SUB, product.result())));
    }
    if (loss.op() == Loss.SOFTMAX_CROSS_ENTROPY) {
      OpCall logSoftmax = OpCall.of(Normalization.LOG_SOFTMAX).with(Attributes.AXIS, x.rank() - 1);
      ProgramNode logs = first(node, logSoftmax, List.of(x));
      return List.of(
          logs,
          last(
              node,
              Lowered.PICK_CLASS,
              List.of(logs.result(), loss.operand(1)),
              BoundPostOp.of(OpCall.of(Unary.NEG), List.of())));
    }
    return List.of(node);
  }

  /** Returns a kernel whose result has the type of its first operand. */
  private static ProgramNode first(ProgramNode loss, OpCall call, List<Value> operands) {
    ValueType type = operands.get(0).type();
    return loss.with(
        new Operation(call, operands, type.shape()), List.of(), Value.computed(loss.name(), type));
  }

  private static ProgramNode last(
      ProgramNode loss, Op op, List<Value> operands, BoundPostOp<Value> postOp) {
    return loss.with(
        new Operation(OpCall.of(op), operands, loss.operation().shape()),
        Lists.concat(List.of(postOp), loss.postOps()),
        loss.result());
  }
}
