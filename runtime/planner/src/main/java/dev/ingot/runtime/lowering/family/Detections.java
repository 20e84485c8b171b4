package dev.ingot.runtime.lowering.family;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Sampling;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.image.GridSample;
import dev.ingot.runtime.loops.image.NonMaxSuppression;
import dev.ingot.runtime.loops.image.RoiAlign;
import dev.ingot.runtime.loops.index.MaskScan;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;

/** Lowers what detectors select and sample with, which are all loops in Java. */
public final class Detections {
  private final StepEmitter emitter;

  public Detections(StepEmitter emitter) {
    this.emitter = emitter;
  }

  /** Returns nothing for the rare forms, which have no kernel. */
  public Optional<StepOperand> lower(Operation operation, List<StepOperand> all) {
    Op op = operation.op();
    if (op == Sampling.GRID_SAMPLE) {
      Loop loop =
          new GridSample(
              operation.get(Sampling.MODE),
              operation.get(Sampling.OUTSIDE),
              operation.get(Sampling.ALIGN_CORNERS));
      return operation.shape().rank() == 4
          ? Optional.of(sample(operation, loop, all))
          : Optional.empty();
    }
    if (op == Sampling.ROI_ALIGN) {
      Loop loop =
          new RoiAlign(
              operation.get(Sampling.SAMPLES),
              operation.get(Sampling.SCALE),
              operation.get(Sampling.HALF_PIXEL));
      return operation.get(Sampling.POOLING) == Sampling.Pooling.AVG
          ? Optional.of(sample(operation, loop, all))
          : Optional.empty();
    }
    Loop loop =
        op == DataDependent.NON_MAX_SUPPRESSION
            ? new NonMaxSuppression(
                (int) operation.get(Attributes.SIZE).value(), operation.get(DataDependent.CENTERED))
            : op == DataDependent.NONZERO ? MaskScan.COORDINATES : MaskScan.COUNT;
    Layout layout = Layout.rowMajor(ElementType.I64, operation.shape());
    return Optional.of(emitter.compute(op.mnemonic(), loop, layout, rowMajor(all)));
  }

  private StepOperand sample(Operation operation, Loop loop, List<StepOperand> all) {
    MemoryFormat format = MemoryFormat.channelsLast(4);
    return emitter.compute(
        operation.op().mnemonic(),
        loop,
        format.of(ElementType.F32, operation.shape()),
        Lists.concat(
            List.of(emitter.layouts().arranged(all.get(0), format)), rowMajor(Lists.from(all, 1))));
  }

  private List<StepOperand> rowMajor(List<StepOperand> operands) {
    return operands.stream().map(emitter.layouts()::rowMajor).toList();
  }
}
