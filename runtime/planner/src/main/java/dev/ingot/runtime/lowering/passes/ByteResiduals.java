package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.lowering.epilogue.IntegerEpilogue;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Lets an integer kernel add a quantised residual straight from its bytes, and drops the
 * dequantisation if nothing else reads it. {@code y + (r - zero) * scale} becomes {@code (y / scale
 * + r - zero) * scale}, whose 8-bit operands only {@link IntegerEpilogue} understands.
 *
 * <p>This is no rewrite rule, since the IR has no sum of floats and bytes, and other back ends do
 * not want one.
 */
public final class ByteResiduals {
  /**
   * Within these bounds, dividing by a scale and multiplying again neither overflows nor flushes.
   */
  private static final float MIN_SCALE = 1e-12f;

  private static final float MAX_SCALE = 1e12f;

  private final Map<Value, Operation> dequantized = new HashMap<>();

  /** For each dequantised value, a kernel that reads its bytes instead. */
  private final Map<Value, ProgramNode> absorbers = new HashMap<>();

  private final RewriteLog log;

  private ByteResiduals(RewriteLog log) {
    this.log = log;
  }

  public static Program inlined(Program program, RewriteLog log) {
    ByteResiduals residuals = new ByteResiduals(log);
    List<ProgramNode> nodes = new ArrayList<>();
    Set<Value> read = new HashSet<>();
    for (ProgramNode node : program.nodes()) {
      Operation bytes = node.operation();
      if (bytes.op() instanceof Conversion
          && bytes.op() == Conversion.DEQUANTIZE
          && node.postOps().isEmpty()
          && isPerTensor(bytes)) {
        residuals.dequantized.put(node.result(), bytes);
      }
      nodes.add(scalesItsSums(node) ? residuals.inline(node) : node);
    }
    if (residuals.dequantized.isEmpty()) {
      return program;
    }
    nodes.forEach(node -> node.operands().forEach(operand -> read.add(operand.root())));
    program.outputs().forEach(output -> read.add(output.root()));
    List<ProgramNode> kept = new ArrayList<>();

    for (ProgramNode node : nodes) {
      ProgramNode absorber = residuals.absorbers.get(node.result());
      if (absorber != null && !read.contains(node.result())) {
        log.absorb(absorber, node);
      } else {
        kept.add(node);
      }
    }
    return program.withNodes(kept);
  }

  private static boolean isPerTensor(Operation bytes) {
    return bytes.operand(0).elementType().bytes() == 1
        && bytes.operand(2).shape().symProduct().is(1)
        && bytes.operand(1).origin() instanceof ValueSource.Literal literal
        && literal.elements().elementCount() == 1
        && literal.elements().getDouble(0) >= MIN_SCALE
        && literal.elements().getDouble(0) <= MAX_SCALE;
  }

  /** Tells whether the node is one primitive, all of whose post-ops go through an epilogue. */
  private static boolean scalesItsSums(ProgramNode node) {
    Operation operation = node.operation();
    return (operation.op() == Convolution.CONV_INTEGER || operation.op() == Matmul.MATMUL_INTEGER)
        && operation.operands().stream().noneMatch(operand -> operand.shape().hasZero())
        && operation.operands().get(2).shape().symProduct().is(1)
        && !node.postOps().isEmpty()
        && node.postOps().get(0).casts(ElementType.F32);
  }

  /** Rewrites the first such addition, since a primitive sums only one residual in place. */
  private ProgramNode inline(ProgramNode node) {
    List<BoundPostOp<Value>> postOps = new ArrayList<>(node.postOps());
    for (int i = 0; i < postOps.size(); i++) {
      if (postOps.get(i).op() == Binary.ADD) {
        Operation bytes = dequantized.get(postOps.get(i).other());
        if (bytes != null) {
          Value residual = postOps.get(i).other();
          absorbers.put(residual, node);
          log.remark(
              node,
              PlanRemark.of(
                  Topic.ALGORITHM,
                  "adds the bytes of `%s`, and so need not read their dequantization `%s`",
                  bytes.operand(0).name(),
                  residual.name()));
          postOps.set(i, BoundPostOp.binary(Binary.MUL, bytes.operand(1)));
          postOps.addAll(
              i,
              List.of(
                  BoundPostOp.binary(Binary.DIV, bytes.operand(1)),
                  BoundPostOp.binary(Binary.ADD, bytes.operand(0)),
                  BoundPostOp.binary(Binary.SUB, bytes.operand(2))));
          return node.with(node.operation(), postOps, node.result());
        }
      }
    }
    return node;
  }
}
