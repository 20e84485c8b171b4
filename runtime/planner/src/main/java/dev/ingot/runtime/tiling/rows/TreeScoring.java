package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.trees.TreeKeys;
import dev.ingot.runtime.jit.trees.TreeWalk;
import dev.ingot.runtime.loops.ensemble.TreeChains;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Scratch;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;

/**
 * Sends rows through decision trees. A task takes a block of rows, whose keys stay in the
 * first-level cache while they pass through one bundle of trees after another.
 *
 * @param x row-major, as the result is
 * @param packed what {@code trees} has made
 */
public record TreeScoring(
    Processor processor, TreeChains trees, StepOperand x, StepOperand packed, Output output)
    implements EpilogueWork {
  private static final long KEY_BYTES = 16 << 10;

  /** For one row and one tree of a usual depth. */
  private static final long TREE_CYCLES = 20;

  @Override
  public String algorithm() {
    return "chains";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(x, packed);
  }

  @Override
  public long cycles() {
    return x.size(0) * trees.groups() * trees.trees() * TREE_CYCLES;
  }

  @Override
  public long scratchBytes() {
    return blockRows() * trees.keyRowBytes();
  }

  @Override
  public List<List<Task>> phases() {
    long block = blockRows();
    long rest = x.size(0) % block;
    List<Task> tasks = new ArrayList<>(List.of(blocks(0, block, x.size(0) / block)));
    if (rest > 0) {
      tasks.add(blocks(x.size(0) - rest, rest, 1));
    }
    return List.of(shared(tasks));
  }

  private long blockRows() {
    long fair = Range.ceilDiv(x.size(0), 2L * processor.threads());
    return Math.max(1, Math.min(fair, KEY_BYTES / trees.keyRowBytes()));
  }

  private Task blocks(long first, long rows, long count) {
    Task task = Task.series(count);
    task.call(
        SizedJitKernel.of(new TreeKeys(trees.features(), trees.keyRowBytes())),
        rows,
        List.of(x.at(first, 0).striding(rows * x.strideBytes(0)), Scratch.at(0)));
    task.call(
        SizedJitKernel.of(new TreeWalk(trees)),
        rows,
        List.of(
            Scratch.at(0),
            packed.at(0),
            result().at(first, 0, 0).striding(rows * result().strideBytes(0))));
    return task;
  }
}
