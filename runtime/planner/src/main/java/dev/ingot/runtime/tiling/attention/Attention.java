package dev.ingot.runtime.tiling.attention;

import dev.ingot.ir.op.Scoring;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.attention.AttentionBlock;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.shape.SymInt;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Attention by head and by block of queries, so that a thread holds the scores of one block only.
 * Operands have any strides, so keys and values are read where a KV cache has them.
 *
 * @param mask of the scores' shape. A {@code bool} one is adjacent or repeated along the keys.
 * @param partials of {@link #partialBytes}, if threads may share the keys of a head
 */
public record Attention(
    Processor processor,
    StepOperand q,
    StepOperand k,
    StepOperand v,
    @Nullable StepOperand mask,
    Scoring scoring,
    @Nullable Temporary partials,
    Output output)
    implements EpilogueWork {

  /** The scratch memory that a thread may always have. */
  private static final long FREE_SCRATCH_BYTES = 16 << 20;

  /**
   * Distances between positions are floats, and offsets within a head are constants of the code.
   */
  private static final long MAX_POSITIONS = 1 << 23;

  private static final long MAX_WIDTH = 1 << 16;

  private static final int HEADS_PER_THREAD = 4;
  private static final int BYTES_PER_CYCLE = 8;

  /**
   * Tells whether this is the way to attend. For very many keys of few floats, the scratch memory
   * of all threads can be more than the operands and all scores would take.
   */
  public static boolean suits(Processor processor, StepOperand q, StepOperand k, StepOperand v) {
    SymInt keys = k.shape().symFromEnd(2);
    SymInt queries = q.shape().symFromEnd(2);
    long depth = k.shape().fromEnd(1);
    long width = v.shape().fromEnd(1);
    Isa isa = processor.isa();
    long floatsPerKey =
        2L * AttentionBlock.maxQueries(isa)
            + (hasDenseRows(k) ? 0 : depth + isa.lanes())
            + (hasDenseRows(v) ? 0 : width + isa.lanes());
    SymInt scratch = keys.times(floatsPerKey);
    SymInt otherwise =
        q.shape().dropLast(1).symProduct().times(keys).plus(k.symCount()).plus(v.symCount());
    return keys.plus(queries).isLessThan(MAX_POSITIONS)
        && Math.max(depth, width) <= MAX_WIDTH
        && (!scratch.exceeds(FREE_SCRATCH_BYTES / Float.BYTES)
            || !otherwise.isLessThan(scratch.times(processor.threads())));
  }

  /**
   * Returns the memory in which threads leave their parts of a single query's result, or zero if
   * there are enough queries or heads to keep them busy. A window's few keys are not worth sharing.
   */
  public static SymInt partialBytes(
      Processor processor, StepOperand q, StepOperand v, Scoring scoring) {
    SymInt heads = v.shape().dropLast(2).symProduct();
    int threads = processor.threads();
    if (threads == 1
        || scoring.window() > 0
        || !q.shape().symFromEnd(2).is(1)
        || !heads.isLessThan((long) HEADS_PER_THREAD * threads)) {
      return SymInt.ZERO;
    }
    long group =
        q.rank() < 3 ? 1 : q.shape().symFromEnd(3).floorDiv(v.shape().symFromEnd(3)).longValue();
    return group > AttentionBlock.maxQueries(processor.isa())
        ? SymInt.ZERO
        : heads.times(
            threads * AttentionTiling.partBytes(processor.isa(), group, v.shape().fromEnd(1)));
  }

  private static boolean hasDenseRows(StepOperand x) {
    return x.layout().strides().has(x.rank() - 1, 1)
        && x.layout().strides().has(x.rank() - 2, x.shape().fromEnd(1));
  }

  @Override
  public String algorithm() {
    return "blocks";
  }

  @Override
  public List<StepOperand> inputs() {
    return mask == null ? List.of(q, k, v) : List.of(q, k, v, mask);
  }

  @Override
  public long operations() {
    return 2 * k.shape().fromEnd(2) * (q.count() + result().count());
  }

  /** One query waits for its keys and values, which no cache has held since the last token. */
  @Override
  public long cycles() {
    return EpilogueWork.super.cycles() + (k.count() + v.count()) * Float.BYTES / BYTES_PER_CYCLE;
  }

  @Override
  public long scratchBytes() {
    return new AttentionTiling(this).scratchBytes();
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(scoring, mask == null, partials == null));
  }

  @Override
  public List<List<Task>> phases() {
    return new AttentionTiling(this).phases().stream().map(this::shared).toList();
  }

  @Override
  public List<Temporary> workspaces() {
    return partials == null ? List.of() : List.of(partials);
  }
}
