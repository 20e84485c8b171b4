package dev.ingot.runtime.lowering;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.lowering.epilogue.PostOps;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.WorkRecipe;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Attention;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lowers products by a constant matrix, and attention, to JIT kernels. */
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
    return multiply(x, w, shape, postOps, GemmFactory.ofFloats(jitFusion.processor(), emitter));
  }

  StepOperand multiply(
      StepOperand x,
      StepOperand w,
      Dims shape,
      List<BoundPostOp<StepOperand>> postOps,
      GemmFactory gemms) {
    int last = shape.rank() - 1;
    StepOperand taps = emitter.reshaped(w, Dims.of(w.size(0), 1, 1, w.size(1)));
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
        emitter.reshaped(
            Addressing.runsAlong(x, x.rank() - 1) ? x : emitter.rowMajor(x),
            rows.append(x.size(x.rank() - 1)));
    JitFusion.Fit fit =
        jitFusion.fit(
            MemoryFormat.rowMajor(shape.rank()),
            shape,
            last,
            fused,
            EnumSet.of(JitFusion.Ability.BYTES, JitFusion.Ability.IN_PLACE),
            null);
    Output output = fit.output().viewed(view -> emitter.reshaped(view, rows.append(w.size(0))));
    emitter.run("matmul", gemms.make(source, Slides.POINT, taps, output));
    return postOpLowering.apply(fit.output().result(), outer.rank() == 3 ? fit.rest() : postOps);
  }

  /** Tells whether JIT kernels take {@code operands}: queries, keys, values and maybe a mask. */
  boolean attends(List<StepOperand> operands) {
    // A mask is often a large broadcast, and no operand is written out in full.
    boolean reaches =
        operands.stream()
            .map(operand -> operand.with(operand.layout().compacted()))
            .allMatch(
                operand ->
                    Addressing.reaches(operand) && Addressing.reachesFloats(operand.shape()));
    return emitter.journal().require(reaches, Addressing.OUT_OF_REACH)
        && emitter
            .journal()
            .require(
                Attention.suits(jitFusion.processor(), operands.get(0), operands.get(2)),
                "a fused attention needs more queries than %s for %s keys",
                operands.get(0).shape().symFromEnd(2),
                operands.get(2).shape().symFromEnd(2));
  }

  /**
   * Attends with {@code operands}: queries, keys, values and maybe a mask.
   *
   * @param order the order of axes that the result should have in memory
   */
  StepOperand attend(
      Operation attention,
      List<StepOperand> operands,
      List<BoundPostOp<StepOperand>> postOps,
      Permutation order) {
    Dims shape = attention.shape();
    int rank = shape.rank();
    StepOperand k = operands.get(1);
    StepOperand mask = null;
    PostOp masking = PostOp.binary(Binary.ADD, false);
    if (operands.size() > 3) {
      StepOperand given = operands.get(3);
      if (given.type() == ElementType.BOOL) {
        masking =
            new PostOp(
                OpCall.of(Lowered.MASKED_FILL).with(Lowered.FILL, attention.get(Matmul.FILL)),
                2,
                0);
      }
      StepOperand raised =
          given.with(given.layout().expanded(given.shape().raisedTo(rank)).compacted());
      StepOperand turned = raised.transposed(Permutation.swapLast(rank));
      mask =
          postOpLowering
              .cast(
                  Addressing.runsAlong(turned, rank - 1) ? turned : emitter.rowMajor(turned),
                  ElementType.F32)
              .expanded(k.shape().with(rank - 1, shape.symFromEnd(2)));
    }
    emitter.journal().remark(Topic.ALGORITHM, "one fused kernel, whose scores stay in the cache");
    MemoryFormat format =
        order.get(rank - 1) == rank - 1 ? MemoryFormat.ordered(order) : MemoryFormat.rowMajor(rank);
    JitFusion.Fit fit =
        jitFusion.fit(format, shape, rank - 1, postOps, EnumSet.of(JitFusion.Ability.BYTES), null);
    emitter.run(
        "attention",
        attending(
            jitFusion.processor(),
            operands,
            mask,
            masking,
            attention.get(Matmul.SCALE),
            fit.output()));
    return postOpLowering.apply(fit.output().result(), fit.rest());
  }

  private static WorkRecipe attending(
      Processor processor,
      List<StepOperand> operands,
      @Nullable StepOperand mask,
      PostOp masking,
      float scale,
      Output output) {
    return sizes ->
        new Attention(
            processor,
            operands.get(0).resolved(sizes),
            operands.get(1).resolved(sizes),
            operands.get(2).resolved(sizes),
            mask == null ? null : mask.resolved(sizes),
            masking,
            scale,
            output.resolved(sizes));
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
