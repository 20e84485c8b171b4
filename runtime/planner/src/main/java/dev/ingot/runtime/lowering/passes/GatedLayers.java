package dev.ingot.runtime.lowering.passes;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Gated;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.lowering.emit.RewriteLog;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/** Takes a gated layer apart into its two matmuls, unless one step of JIT kernels can run both. */
public final class GatedLayers {
  private GatedLayers() {}

  /**
   * Returns the program with those layers taken apart.
   *
   * @param packs whether JIT kernels multiply by weights that stay in memory
   */
  public static Program separated(Program program, boolean packs, RewriteLog log) {
    List<ProgramNode> nodes = new ArrayList<>();
    for (ProgramNode node : program.nodes()) {
      if (node.operation().op() instanceof Gated && !(packs && isPackable(node.operation()))) {
        log.remark(
            node,
            PlanRemark.of(
                Topic.ALGORITHM,
                "two matmuls, as only JIT kernels on weights in memory compute a gate with its layer"));
        nodes.addAll(layers(node));
      } else {
        nodes.add(node);
      }
    }
    return nodes.size() == program.nodes().size() ? program : program.withNodes(nodes);
  }

  private static boolean isPackable(Operation gated) {
    boolean packable = Addressing.reachesFloats(gated.shape());
    for (int i = 0; i < gated.operands().size(); i++) {
      Value operand = gated.operand(i);
      packable &=
          !operand.shape().hasZero()
              && Addressing.reachesFloats(operand.root().shape())
              && (i == 0 || operand.origin() instanceof ValueSource.Weight);
    }
    return packable;
  }

  private static List<ProgramNode> layers(ProgramNode node) {
    Operation gated = node.operation();
    OpCall layer = Gated.layer(gated.call());
    Value gate = Value.computed(node.name(), new ValueType(ElementType.F32, gated.shape()));
    return List.of(
        node.with(
            new Operation(layer, Gated.operands(gated.operands(), true), gated.shape()),
            List.of(BoundPostOp.of(gated.get(Gated.ACTIVATION).call(), List.of())),
            gate),
        node.with(
            new Operation(layer, Gated.operands(gated.operands(), false), gated.shape()),
            Lists.concat(List.of(BoundPostOp.binary(Binary.MUL, gate)), node.postOps()),
            node.result()));
  }
}
