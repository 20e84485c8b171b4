package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.ColumnSoftmax;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.Multiply;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.SymInt;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Attention by head and by block of queries, so that the scores never leave a core's cache. They
 * are kept transposed, with a query in each lane, which makes the softmax purely vertical.
 *
 * <p>All operands have the same leading axes and any strides, but for the mask.
 *
 * @param mask as {@code [..., key, query]}, adjacent or repeated along the queries
 * @param masking how a score is combined with the float of the mask
 */
public record Attention(
    Processor processor,
    StepOperand q,
    StepOperand k,
    StepOperand v,
    @Nullable StepOperand mask,
    PostOp masking,
    float scale,
    Output output)
    implements EpilogueWork {
  /** With fewer queries than this, most lanes of the scores would be empty. */
  private static final int MIN_QUERIES = 4;

  /** The scratch memory that a thread may always have. */
  private static final long FREE_SCRATCH_BYTES = 16 << 20;

  /**
   * Tells whether this is the way to attend. Each thread holds the values of a head and the scores
   * of a block, which for few queries and very many keys is more than all scores would take.
   */
  public static boolean suits(Processor processor, StepOperand q, StepOperand v) {
    SymInt scratch = scratchBytes(processor.isa(), q, v);
    SymInt allScores =
        q.shape().dropLast(1).symProduct().times(v.shape().symFromEnd(2)).times(Float.BYTES);
    return !q.shape().symFromEnd(2).isLessThan(MIN_QUERIES)
        && (!scratch.exceeds(FREE_SCRATCH_BYTES)
            || !allScores.isLessThan(scratch.times(processor.threads())));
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
    return 2 * keys() * (q.count() + result().count());
  }

  @Override
  public long scratchBytes() {
    return scratchBytes(processor.isa(), q, v).longValue();
  }

  /** It holds the values, a row of reciprocals, the turned queries and the scores, in order. */
  private static SymInt scratchBytes(Isa isa, StepOperand q, StepOperand v) {
    long bytesPerKey = rowBytes(isa, v.shape().fromEnd(1)) + blockBytes(isa);
    return v.shape()
        .symFromEnd(2)
        .times(bytesPerKey)
        .plus(SymInt.of((1 + q.shape().fromEnd(1)) * blockBytes(isa)));
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(masking, scale, mask == null));
  }

  @Override
  public List<List<Task>> phases() {
    Dims heads = q.shape().dropLast(2);
    List<Task> tasks = new ArrayList<>();
    long queries = q.shape().fromEnd(2);
    long lanes = processor.isa().lanes();
    long vectors = processor.isa().vectors(queries);
    List<Range> blocks =
        Range.upTo(vectors)
            .split(Range.ceilDiv(vectors * lanes * Float.BYTES, blockBytes()))
            .stream()
            .map(some -> new Range(some.start() * lanes, Math.min(queries, some.end() * lanes)))
            .toList();
    long parts = Range.ceilDiv(4L * processor.threads(), heads.product());
    // The heads along the last leading axis make a series, unless each is cut into several tasks.
    List<Range> shares = Range.upTo(blocks.size()).split(parts);
    long repeats = heads.rank() > 0 && shares.size() == 1 ? heads.fromEnd(1) : 1;
    for (long number = 0; number < heads.product(); number += repeats) {
      Dims head = Dims.of(Boxes.position(heads, number));
      for (Range some : shares) {
        Task task = Task.series(repeats);
        packValues(task, head);
        for (Range block : blocks.subList((int) some.start(), (int) some.end())) {
          score(task, head, block);
          mix(task, head, block);
        }
        tasks.add(task);
      }
    }
    return List.of(shared(tasks));
  }

  /** Values lie far apart among those of other heads, often in the same few sets of the cache. */
  private void packValues(Task task, Dims head) {
    Strides packed = new Strides(0, valueBytes(), Float.BYTES);
    task.call(
        Packing.copy(
            processor.isa(), keys(), v.shape().fromEnd(1), Output.strides(v).withinLine(), packed),
        1,
        List.of(Scratch.at(0), at(v, head, 0, 0)));
  }

  private void score(Task task, Dims head, Range block) {
    Isa isa = processor.isa();
    long depth = q.shape().fromEnd(1);
    Strides turned = Output.strides(q.transposed(Permutation.swapLast(q.rank())));
    Strides dense = new Strides(0, rowBytes(block), Float.BYTES);
    task.call(
        Packing.copy(isa, depth, block.size(), turned.withinLine(), dense),
        1,
        List.of(turnedQueries(), at(q, head, block.start(), 0)));
    Epilogue epilogue = Epilogue.storing(dense);
    List<Location> addresses = new ArrayList<>(List.of(scores()));
    if (mask != null) {
      epilogue = epilogue.after(masking, Output.strides(mask));
      addresses.add(at(mask, head, 0, block.start()));
    }
    new PanelGemm(
            isa,
            dense.row() / Float.BYTES,
            depth,
            Output.strides(k),
            Slide.POINT,
            turnedQueries(),
            dense.row())
        .add(
            task,
            Range.upTo(keys()),
            List.of(at(k, head, 0, 0)),
            epilogue.after(PostOp.unary(Lowered.affine(scale, -0f))),
            addresses);
    task.call(
        SizedJitKernel.of(new ColumnSoftmax((int) isa.vectors(block.size()))),
        keys(),
        List.of(scores(), reciprocals()));
  }

  private void mix(Task task, Dims head, Range block) {
    Isa isa = processor.isa();
    Epilogue epilogue = output.epilogue(result()).after(Binary.MUL, new Strides(0, Float.BYTES, 0));
    Strides shares = new Strides(0, Float.BYTES, rowBytes(block));
    for (Range panel :
        Range.upTo(v.shape().fromEnd(1)).cutAt((long) Multiply.maxVectors(isa) * isa.lanes())) {
      List<Location> addresses = new ArrayList<>();
      for (StepOperand view : output.views()) {
        addresses.add(at(view, head, block.start(), panel.start()));
      }
      addresses.add(1, reciprocals());
      new PanelGemm(
              isa,
              panel.size(),
              keys(),
              shares,
              Slide.POINT,
              Scratch.at(panel.start() * Float.BYTES),
              valueBytes())
          .add(task, Range.upTo(block.size()), List.of(scores()), epilogue, addresses);
    }
  }

  /** Returns where an element of a head lies, for a series of tasks over the heads that follow. */
  private static Location at(StepOperand view, Dims head, long row, long column) {
    Location first = view.at(head.append(row, column).toArray());
    return head.rank() == 0 ? first : first.striding(view.strideBytes(head.rank() - 1));
  }

  private long keys() {
    return k.shape().fromEnd(2);
  }

  private long blockBytes() {
    return blockBytes(processor.isa());
  }

  private static long blockBytes(Isa isa) {
    return (long) Multiply.maxVectors(isa) * isa.vectorBytes();
  }

  private long rowBytes(Range block) {
    return rowBytes(processor.isa(), block.size());
  }

  private static long rowBytes(Isa isa, long floats) {
    return isa.vectors(floats) * isa.vectorBytes();
  }

  private long valueBytes() {
    return rowBytes(processor.isa(), v.shape().fromEnd(1));
  }

  private Location reciprocals() {
    return Scratch.at(keys() * valueBytes());
  }

  private Location turnedQueries() {
    return reciprocals().plus(blockBytes());
  }

  private Location scores() {
    return turnedQueries().plus(q.shape().fromEnd(1) * blockBytes());
  }
}
