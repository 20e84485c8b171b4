package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Op;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.ProgramNode;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueSource;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.gemm.Panels;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Lowers a gather from the weights of a linear layer. It reads the panels that the layer's JIT
 * kernel has, so those weights are in memory once.
 */
public final class TiedEmbeddings {
  private final StepEmitter emitter;

  /** The processor, if its JIT kernels take the linear layers. */
  private final Optional<Processor> processor;

  private final Map<ValueSource, Value> layerWeights = new HashMap<>();

  public TiedEmbeddings(Program program, StepEmitter emitter, Optional<Processor> processor) {
    this.emitter = emitter;
    this.processor = processor;
    for (ProgramNode node : program.nodes()) {
      Op op = node.operation().op();
      if (op == Matmul.LINEAR || op == Compression.COMPRESSED_LINEAR) {
        Value weights = node.operation().operand(1);
        if (weights.origin() instanceof ValueSource.Weight) {
          layerWeights.put(weights.origin(), weights);
        }
      }
    }
  }

  /** Returns the result of a {@code gather}, unless its table is no layer's packed weights. */
  Optional<StepOperand> gather(Operation gather, StepOperand table, StepOperand indices) {
    Value tied = layerWeights.get(gather.operand(0).origin());
    if (processor.isEmpty()
        || tied == null
        || !tied.shape().equals(table.shape())
        || gather.get(Attributes.AXIS) != 0
        || table.type() == ElementType.F64
        || emitter.isOnDisk(table)
        || !Addressing.reaches(table)) {
      return Optional.empty();
    }
    Dims shape = Dims.of(table.size(0), 1, 1, table.size(1));
    Panels panels =
        table.type() == ElementType.F32
            ? Panels.of(processor.get(), shape)
            : Panels.ofOneSlab(processor.get(), shape);
    StepOperand packed =
        emitter
            .layouts()
            .packed(emitter.layouts().reshaped(CompressedMatmuls.asFloats(table), shape), panels);
    emitter
        .journal()
        .remark(Topic.LAYOUT, "reads %s as a linear layer has packed it", emitter.nameOf(table));
    return Optional.of(
        emitter.compute(
            "gather",
            panels.gather(table.layout()),
            Layout.rowMajor(table.type(), gather.shape()),
            List.of(packed, emitter.layouts().rowMajor(indices))));
  }
}
