package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.gemm.BatchedGemm;
import java.util.EnumSet;
import java.util.List;
import java.util.stream.Stream;

/** Lowers matmuls whose right factor is computed, or is a batch of matrices, to a JIT kernel. */
final class JitBatchedMatmuls {
  /** With fewer rows than this, packing a large right factor takes longer than multiplying. */
  private static final long FEW_ROWS = 4;

  private static final long LARGE_MATRIX = 1 << 16;

  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  JitBatchedMatmuls(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  /** Tells whether a JIT kernel should compute {@code a × b}, which has {@code shape}. */
  boolean multiplies(StepOperand a, StepOperand b, Dims shape) {
    Journal journal = emitter.journal();
    Dims matrix = b.shape().from(b.rank() - 2);
    boolean stacks = b.shape().dropLast(2).symProduct().is(1);
    Dims rows = stacks ? shape.dropLast(1) : Dims.symbolic(shape.symFromEnd(2));
    return journal.require(Addressing.reaches(a, b), Addressing.OUT_OF_REACH)
        && journal.require(
            !(rows.symProduct().isLessThan(FEW_ROWS) && matrix.symProduct().exceeds(LARGE_MATRIX)),
            "it has too few rows to repay packing its right factor in each call")
        && journal.require(
            stacks
                || !Output.hasManyShortLines(
                    shape.symProduct(), shape.symFromEnd(2).times(shape.symFromEnd(1))),
            "its matrices are too many and too small for a call each");
  }

  /**
   * Computes {@code a × b}.
   *
   * @param order the order of axes that the result should have in memory, if that comes free
   */
  StepOperand multiply(
      StepOperand a,
      StepOperand b,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps,
      Permutation order) {
    int last = shape.rank() - 1;
    StepOperand left = Addressing.runsAlong(a, a.rank() - 1) ? a : emitter.layouts().rowMajor(a);
    emitter.journal().remark(Topic.ALGORITHM, "a JIT GEMM that packs its right factor as it goes");
    JitFusion.Fit fit =
        jitFusion.fit(
            order.get(last) == last ? MemoryFormat.ordered(order) : MemoryFormat.rowMajor(last + 1),
            shape,
            last,
            postOps,
            EnumSet.of(JitFusion.Ability.BYTES, JitFusion.Ability.IN_PLACE),
            null);
    Output output = fit.output();
    Dims batch = shape.dropLast(2);
    if (b.shape().dropLast(2).symProduct().is(1) && stackable(left, output)) {
      run(stacked(left), stacked(b), output.viewed(JitBatchedMatmuls::stacked));
    } else {
      run(
          broadcast(left, batch),
          broadcast(b, batch),
          output.viewed(view -> broadcast(view, batch)));
    }
    return postOpLowering.apply(output.result(), fit.rest());
  }

  private void run(StepOperand a, StepOperand b, Output output) {
    Processor processor = jitFusion.processor();
    emitter.run(
        "matmul",
        sizes ->
            new BatchedGemm(
                processor, a.resolved(sizes), b.resolved(sizes), output.resolved(sizes)));
  }

  /** Tells whether all matrices of the left factor and of the output can be seen as one. */
  private static boolean stackable(StepOperand left, Output output) {
    return Stream.concat(Stream.of(left), output.views().stream())
        .allMatch(view -> view.layout().reshaped(stack(view)).isPresent());
  }

  private static StepOperand stacked(StepOperand view) {
    return view.with(view.layout().reshaped(stack(view)).orElseThrow());
  }

  /** Returns the shape of a batch of one matrix that has all rows of {@code view}. */
  private static Dims stack(StepOperand view) {
    return Dims.symbolic(1, view.shape().dropLast(1).symProduct(), view.shape().symFromEnd(1));
  }

  /** Gives {@code matrices} the batch axes, or one if there are none. */
  private static StepOperand broadcast(StepOperand matrices, Dims batch) {
    return matrices.expanded(
        batch
            .raisedTo(Math.max(1, batch.rank()))
            .append(matrices.shape().from(matrices.rank() - 2)));
  }
}
