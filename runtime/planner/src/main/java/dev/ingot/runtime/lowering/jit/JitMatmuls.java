package dev.ingot.runtime.lowering.jit;

import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import java.util.EnumSet;
import java.util.List;

/** Lowers matmuls by a constant matrix to JIT kernels. */
final class JitMatmuls {
  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final PostOpLowering postOpLowering;

  JitMatmuls(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.postOpLowering = postOpLowering;
  }

  /** Tells whether {@code w} is one constant matrix, under any leading axes of size 1. */
  static boolean isConstantMatrix(StepOperand w) {
    return w.isWholeConstant() && w.shape().dropLast(2).product() == 1;
  }

  /** Tells whether {@link #multiply} takes these factors. */
  boolean multiplies(StepOperand x, StepOperand w) {
    Journal journal = emitter.journal();
    return journal.require(
            w.isWholeConstant(),
            "its right factor is no whole constant, which could be packed once")
        && journal.require(
            w.shape().dropLast(2).product() == 1, "its right factor is a batch of matrices")
        && journal.require(Addressing.reaches(x, w), Addressing.OUT_OF_REACH);
  }

  /** Multiplies the rows of {@code x} by {@code w}, which is {@code [out, in]}. */
  StepOperand multiply(
      StepOperand x, StepOperand w, Dims shape, List<BoundPostOp<StepOperand>> postOps) {
    return multiply(x, w, shape, postOps, floats(x, List.of(w)));
  }

  /** Returns the fastest factory for the GEMMs of {@code x} by each of {@code matrices}. */
  GemmFactory floats(StepOperand x, List<StepOperand> matrices) {
    return new PairedLowering(jitFusion.processor(), emitter).factory(x, matrices);
  }

  StepOperand multiply(
      StepOperand x,
      StepOperand w,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps,
      GemmFactory gemms) {
    int last = shape.rank() - 1;
    StepOperand taps = emitter.layouts().reshaped(w, Dims.of(w.size(0), 1, 1, w.size(1)));
    Dims flat = Dims.symbolic(1, 1, shape.dropLast(1).symProduct());
    // An operand that varies along only some leading axes keeps them apart, and there are three.
    Dims outer =
        flattens(postOps, shape, flat) ? flat : shape.dropLast(1).raisedTo(Math.max(3, last));
    List<BoundPostOp<StepOperand>> fused = outer.rank() == 3 ? postOps : List.of();
    emitter
        .journal()
        .remark(Topic.ALGORITHM, "a JIT GEMM, as its weights are constant and packed once");
    if (fused.size() < postOps.size()) {
      emitter
          .journal()
          .remark(
              Topic.POST_OPS,
              "leaves its post-ops to a further step, as an operand broadcasts among over three leading axes");
    }
    Dims rows = outer.rank() == 3 ? outer : flat;
    StepOperand source =
        emitter
            .layouts()
            .reshaped(
                Addressing.runsAlong(x, x.rank() - 1) ? x : emitter.layouts().rowMajor(x),
                rows.append(x.size(x.rank() - 1)));
    JitFusion.Fit fit =
        jitFusion.fit(
            MemoryFormat.rowMajor(shape.rank()),
            shape,
            last,
            fused,
            EnumSet.of(JitFusion.Ability.BYTES, JitFusion.Ability.IN_PLACE),
            null);
    Output output =
        fit.output().viewed(view -> emitter.layouts().reshaped(view, rows.append(w.size(0))));
    emitter.run("matmul", gemms.make(source, WindowAxes.POINT, taps, output));
    return postOpLowering.apply(fit.output().result(), outer.rank() == 3 ? fit.rest() : postOps);
  }

  private static boolean flattens(List<BoundPostOp<StepOperand>> postOps, Dims shape, Dims flat) {
    return postOps.stream()
        .allMatch(
            postOp ->
                !PostOps.isBinary(postOp)
                    || postOp.other().layout().isBlocked()
                    || postOp
                        .other()
                        .layout()
                        .expanded(shape)
                        .reshaped(flat.append(shape.fromEnd(1)))
                        .isPresent());
  }
}
