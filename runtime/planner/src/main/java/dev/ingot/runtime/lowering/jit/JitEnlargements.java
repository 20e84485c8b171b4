package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Resize;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion.Ability;
import dev.ingot.runtime.lowering.family.ResizedAxis;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.rows.PointwiseWork;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.IntStream;

/** Lowers resizes that only repeat pixels to JIT kernels, with channels last. */
final class JitEnlargements {
  private final Processor processor;
  private final StepEmitter emitter;
  private final Journal journal;
  private final JitWindows windows;

  JitEnlargements(Processor processor, StepEmitter emitter, JitWindows windows) {
    this.processor = processor;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.windows = windows;
  }

  /** Tells whether a resize repeats each pixel a whole number of times, and does nothing else. */
  boolean repeats(OpCall resize, StepOperand x, Dims shape) {
    boolean repeats =
        x.rank() == 4
            && x.type() == ElementType.F32
            && Addressing.reaches(x)
            && x.size(1) > JitWindows.FEW_CHANNELS
            && x.shape().range(0, 2).equals(shape.range(0, 2))
            && resize.get(Resize.MODE) == Resize.Interpolation.NEAREST
            && x.shape()
                .append(shape)
                .decide(both -> repeatsEvenly(resize, both.range(0, 4), both.from(4)));
    return journal.require(
        repeats,
        "it does more than repeat pixels of over %s f32 channels",
        JitWindows.FEW_CHANNELS);
  }

  private static boolean repeatsEvenly(OpCall resize, Dims source, Dims result) {
    return IntStream.range(0, 4)
        .allMatch(axis -> new ResizedAxis(resize, axis, source, result).repeatsEvenly());
  }

  /** Runs a pass over a view that broadcasts each pixel. */
  StepOperand repeat(StepOperand x, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    StepOperand source = windows.adjacentImage(x);
    Dims split =
        Dims.symbolic(
            x.symSize(0),
            x.symSize(2),
            shape.sym(2).floorDiv(x.symSize(2)).longValue(),
            x.symSize(3),
            shape.sym(3).floorDiv(x.symSize(3)).longValue(),
            x.size(1));
    journal.remark(Topic.ALGORITHM, "a copy of a broadcast view, as it only repeats pixels");
    Processor target = processor;
    StepOperand repeated =
        emitter.layouts().reshaped(source, split.with(2, 1).with(4, 1)).expanded(split);
    return windows.run(
        "resize",
        shape,
        postOps,
        EnumSet.of(Ability.IN_PLACE),
        output -> {
          Output tiles =
              output.viewed(view -> view.with(view.layout().reshaped(split).orElseThrow()));
          return sizes ->
              new PointwiseWork(target, repeated.resolved(sizes), tiles.resolved(sizes));
        });
  }
}
