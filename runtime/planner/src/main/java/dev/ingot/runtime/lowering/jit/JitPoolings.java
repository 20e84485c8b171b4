package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Pool;
import dev.ingot.runtime.jit.conv.Stencil;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.lowering.family.Poolings;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.tiling.conv.StencilWork;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Set;

/** Lowers poolings to JIT kernels, with channels last. */
final class JitPoolings {
  private final Processor processor;
  private final Journal journal;
  private final JitWindows windows;

  JitPoolings(Processor processor, StepEmitter emitter, JitWindows windows) {
    this.processor = processor;
    this.journal = emitter.journal();
    this.windows = windows;
  }

  /** Tells whether all windows have one divisor, if they need any. */
  boolean pools(Operation pool, StepOperand x) {
    boolean even =
        pool.op() == Pool.MAX_POOL || Poolings.countedPads(pool).equals(pool.window().pads());
    return journal.require(even, "its divisor changes at the edges")
        && journal.require(
            x.type() == ElementType.F32, "there is none for a pooling of %s", x.type())
        && windows.slidesOverImages(x, pool.window(), pool.kernel())
        && journal.require(Poolings.alwaysCoversData(pool), "a window lies on padding alone");
  }

  StepOperand pool(Operation pool, StepOperand x, List<BoundPostOp<StepOperand>> postOps) {
    boolean sums = pool.op() == Pool.AVG_POOL;
    BoundPostOp<StepOperand> division =
        PostOps.dividing(ElementType.F32, pool.kernel().product(), x.rank());
    StepOperand source = windows.adjacentImage(x);
    journal.remark(
        Topic.ALGORITHM, "a stencil over channels-last rows, as it pools each channel alone");
    Processor target = processor;
    WindowAxes slides = new WindowAxes(x.shape().from(2), pool.window(), pool.kernel());
    return windows.run(
        "pool",
        pool.shape(),
        sums ? Lists.concat(List.of(division), postOps) : postOps,
        Set.of(),
        output ->
            sizes ->
                new StencilWork(
                    target,
                    sums ? Stencil.Kind.SUM : Stencil.Kind.MAX,
                    source.resolved(sizes),
                    slides.down(sizes),
                    slides.across(sizes),
                    null,
                    output.resolved(sizes)));
  }
}
