package dev.ingot.runtime.lowering.jit;

import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Scoring;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.attention.RotaryRows;
import dev.ingot.runtime.layout.MemoryFormat;
import dev.ingot.runtime.lowering.emit.Journal;
import dev.ingot.runtime.lowering.emit.StepEmitter;
import dev.ingot.runtime.lowering.epilogue.JitFusion;
import dev.ingot.runtime.lowering.epilogue.PostOpLowering;
import dev.ingot.runtime.program.BoundPostOp;
import dev.ingot.runtime.program.Operation;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.Addressing;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.attention.Attention;
import dev.ingot.runtime.tiling.attention.RotaryWork;
import dev.ingot.tensor.ElementType;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;

/** Lowers attention and its rotary embedding to JIT kernels. */
final class JitAttention {
  private final JitFusion jitFusion;
  private final StepEmitter emitter;
  private final Journal journal;
  private final PostOpLowering postOpLowering;

  JitAttention(JitFusion jitFusion, StepEmitter emitter, PostOpLowering postOpLowering) {
    this.jitFusion = jitFusion;
    this.emitter = emitter;
    this.journal = emitter.journal();
    this.postOpLowering = postOpLowering;
  }

  /** Tells whether JIT kernels take {@code operands}: queries, keys, values and maybe a mask. */
  boolean attends(List<StepOperand> operands) {
    // A mask is often a large broadcast, and no operand is written out in full.
    boolean reaches = operands.stream().map(JitAttention::compacted).allMatch(Addressing::reaches);
    return journal.require(reaches, Addressing.OUT_OF_REACH)
        && journal.require(
            Attention.suits(
                jitFusion.processor(), operands.get(0), operands.get(1), operands.get(2)),
            "the scores of %s keys would take each thread too much memory",
            operands.get(1).shape().symFromEnd(2));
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
    int last = shape.rank() - 1;
    Scoring scoring = Scoring.of(attention.call());
    Dims scores = shape.with(last, operands.get(1).symSize(last - 1));
    StepOperand mask = operands.size() > 3 ? readable(operands.get(3), scores) : null;
    journal.remark(Topic.ALGORITHM, "one fused kernel, whose scores stay in the cache");
    if (mask != null || scoring.isBanded()) {
      journal.remark(
          Topic.ALGORITHM, "skips the keys at either end that a whole block of queries cannot see");
    }
    MemoryFormat format =
        order.get(last) == last ? MemoryFormat.ordered(order) : MemoryFormat.rowMajor(last + 1);
    JitFusion.Fit fit =
        jitFusion.fit(format, shape, last, postOps, EnumSet.of(JitFusion.Ability.BYTES), null);
    Processor processor = jitFusion.processor();
    Output output = fit.output();
    SymInt partialBytes =
        Attention.partialBytes(processor, operands.get(0), operands.get(2), scoring);
    Temporary partials = partialBytes.is(0) ? null : new Temporary(partialBytes);
    if (partials != null) {
      journal.remark(
          Topic.ALGORITHM,
          "threads share a head's keys, if there are many and heads do not go round");
    }
    emitter.run(
        "attention",
        sizes ->
            new Attention(
                processor,
                operands.get(0).resolved(sizes),
                operands.get(1).resolved(sizes),
                operands.get(2).resolved(sizes),
                mask == null ? null : mask.resolved(sizes),
                scoring,
                partials,
                output.resolved(sizes)));
    return postOpLowering.apply(output.result(), fit.rest());
  }

  /** The bytes of a {@code bool} mask are widened a vector at a time, along the keys. */
  private StepOperand readable(StepOperand mask, Dims scores) {
    StepOperand own = compacted(mask.expanded(mask.shape().raisedTo(scores.rank())));
    boolean asItIs = own.type() == ElementType.F32 || Addressing.runsAlong(own, own.rank() - 1);
    return (asItIs ? own : emitter.layouts().rowMajor(own)).expanded(scores);
  }

  /** Lowers a rotary embedding, given its source, cosines and sines. */
  Optional<StepOperand> rotate(Operation rotary, List<StepOperand> operands) {
    Dims shape = rotary.shape();
    int last = shape.rank() - 1;
    if (!journal.require(
            Addressing.reaches(operands.toArray(StepOperand[]::new)), Addressing.OUT_OF_REACH)
        || !journal.require(
            shape.get(last) <= RotaryRows.MAX_WIDTH,
            "its rows have over %s elements",
            RotaryRows.MAX_WIDTH)) {
      return Optional.empty();
    }
    StepOperand source = withAdjacentColumns(operands.get(0));
    Dims angles = shape.with(last, operands.get(1).shape().fromEnd(1));
    Permutation stored = source.layout().format().order();
    Permutation order = stored.get(last) == last ? stored : Permutation.identity(last + 1);
    StepOperand result = emitter.allocate(MemoryFormat.ordered(order).of(ElementType.F32, shape));
    List<StepOperand> factors =
        operands.stream().skip(1).map(x -> withAdjacentColumns(x).expanded(angles)).toList();
    Output output = new Output(result, List.of(), factors).viewed(view -> view.transposed(order));
    StepOperand ordered = source.transposed(order);
    Processor processor = jitFusion.processor();
    boolean interleaved = rotary.get(Rotary.INTERLEAVED);
    journal.remark(Topic.ALGORITHM, "one pass, which reads both members of each pair");
    emitter.run(
        "rotary",
        sizes ->
            new RotaryWork(
                processor, ordered.resolved(sizes), interleaved, output.resolved(sizes)));
    return Optional.of(result);
  }

  private StepOperand withAdjacentColumns(StepOperand x) {
    return x.layout().strides().has(x.rank() - 1, 1) ? x : emitter.layouts().rowMajor(x);
  }

  private static StepOperand compacted(StepOperand operand) {
    return operand.with(operand.layout().compacted());
  }
}
