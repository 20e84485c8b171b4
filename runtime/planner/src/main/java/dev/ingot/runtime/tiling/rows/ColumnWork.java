package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.jit.Fold;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.rows.ColumnFold;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;

/**
 * Folds the middle axis of {@code [outer, rows, columns]}, whose columns are adjacent. Many rows
 * are folded in chunks first, which threads share and which keep long sums accurate.
 */
public final class ColumnWork implements ColumnReduction {
  private static final long CHUNK_ELEMENTS = 1 << 15;
  private static final long MIN_CHUNK_ROWS = 16;
  private static final long MIN_TASK_ELEMENTS = 1 << 11;

  private final Processor processor;
  private final Fold fold;
  private final StepOperand source;
  private final Output output;
  private final List<Range> chunks;
  private final StepOperand partial;

  /** Takes an output of the shape {@code [outer, 1, columns]}. */
  public ColumnWork(Processor processor, Fold fold, StepOperand source, Output output) {
    this.processor = processor;
    this.fold = fold;
    this.source = source;
    this.output = output;
    long rows = Math.max(MIN_CHUNK_ROWS, Math.min(1024, CHUNK_ELEMENTS / source.size(2)));
    chunks = Range.upTo(source.size(1)).split(Range.ceilDiv(source.size(1), rows));
    Layout layout = Layout.rowMajor(ElementType.F32, source.shape().with(1, chunks.size()));
    partial = new StepOperand(new Temporary(layout.bytes()), layout);
  }

  @Override
  public Processor processor() {
    return processor;
  }

  @Override
  public Output output() {
    return output;
  }

  @Override
  public StepOperand source() {
    return source;
  }

  @Override
  public List<Temporary> workspaces() {
    return List.of((Temporary) partial.storage());
  }

  @Override
  public List<List<Task>> phases() {
    if (chunks.size() == 1) {
      return List.of(shared(tasks(source, chunks, output)));
    }
    return List.of(
        shared(tasks(source, chunks, Output.storing(partial))),
        shared(tasks(partial, List.of(Range.upTo(chunks.size())), output)));
  }

  private List<Task> tasks(StepOperand from, List<Range> pieces, Output to) {
    long together = Math.max(1, MIN_TASK_ELEMENTS / from.shape().from(1).product());
    List<Task> tasks = new ArrayList<>();
    for (Range lines : Range.upTo(from.size(0)).cutAt(together)) {
      SizedJitKernel jitKernel =
          ColumnFold.of(
              processor.isa(),
              fold,
              lines.size(),
              from.size(2),
              Output.strides(from),
              to.epilogue(to.result()));
      long outer = lines.start();
      for (int i = 0; i < pieces.size(); i++) {
        List<Location> addresses = to.addresses(to.result().at(outer, i, 0), outer, i, 0);
        addresses.add(from.at(outer, pieces.get(i).start(), 0));
        Task task = new Task();
        task.call(jitKernel, pieces.get(i).size(), addresses);
        tasks.add(task);
      }
    }
    return tasks;
  }
}
