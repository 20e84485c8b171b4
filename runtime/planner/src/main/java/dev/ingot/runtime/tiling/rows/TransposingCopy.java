package dev.ingot.runtime.tiling.rows;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.jit.rows.Transposition;
import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * A copy of floats that changes the innermost axis, as a transposition or a channel shuffle does.
 * It goes by blocks that span the innermost axes of both sides, so that each cache line is fetched
 * once. Both views have their axes in the result's order in memory.
 */
public record TransposingCopy(Processor processor, StepOperand source, Output output)
    implements EpilogueWork {
  /** Both sides of a block of so many elements fit the first-level cache. */
  private static final long BLOCK_ELEMENTS = 2048;

  private static final long BLOCK_COLUMNS = 64;

  /** Blocks begin at multiples of so many floats, which are a cache line. */
  private static final long CACHE_LINE = 16;

  /** Equal blocks along one axis, the first of which is at {@code start}. */
  private record EqualBlocks(long start, long count, long size) {
    /** Returns the whole blocks that fit {@code length}, and the remainder. */
    static List<EqualBlocks> cover(long length, long most) {
      long size = Math.min(length, most);
      long rest = length % size;
      EqualBlocks whole = new EqualBlocks(0, length / size, size);
      return rest == 0 ? List.of(whole) : List.of(whole, new EqualBlocks(length - rest, 1, rest));
    }
  }

  @Override
  public String algorithm() {
    return "transpose";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source);
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of());
  }

  @Override
  public long cycles() {
    return source.count();
  }

  @Override
  public List<List<Task>> phases() {
    StepOperand from = squeezed(source);
    int last = from.rank() - 1;
    Permutation order = Permutation.moving(from.rank(), rowAxis(from), last - 1);
    long height = from.size(order.get(last - 1));
    long width = Math.min(from.size(last), Math.max(BLOCK_COLUMNS, across(height)));
    List<Task> tasks = new ArrayList<>();
    for (EqualBlocks rows : EqualBlocks.cover(height, across(width))) {
      for (EqualBlocks columns : EqualBlocks.cover(from.size(last), width)) {
        UnaryOperator<StepOperand> cut =
            view -> inBlocks(squeezed(view).transposed(order), rows, columns);
        tasks.addAll(
            Boxes.cover(
                processor,
                cut.apply(source),
                output.viewed(cut),
                false,
                (down, along, strides, epilogue) ->
                    Transposition.of(down, along, strides, epilogue.result())));
      }
    }
    return List.of(shared(tasks));
  }

  /** Returns the other side of a block that has one of {@code side} elements. */
  private static long across(long side) {
    return Math.max(CACHE_LINE, BLOCK_ELEMENTS / side / CACHE_LINE * CACHE_LINE);
  }

  /** Returns the axis before the last along which the elements lie closest. */
  private static int rowAxis(StepOperand view) {
    int closest = view.rank() - 2;
    for (int axis = 0; axis < view.rank() - 2; axis++) {
      long stride = Math.abs(view.strideBytes(axis));
      if (stride > 0 && stride < Math.abs(view.strideBytes(closest))) {
        closest = axis;
      }
    }
    return closest;
  }

  /** Drops the axes of one element, but leaves two axes. */
  private static StepOperand squeezed(StepOperand view) {
    Dims shape = Dims.of(view.shape().stream().filter(size -> size > 1).toArray());
    return view.with(
        view.layout().reshaped(shape.raisedTo(Math.max(2, shape.rank()))).orElseThrow());
  }

  /** Shows the last two axes as four: the blocks down and across, and their rows and columns. */
  private static StepOperand inBlocks(StepOperand view, EqualBlocks rows, EqualBlocks columns) {
    Layout layout = view.layout();
    long down = layout.strides().fromEnd(2);
    long along = layout.strides().fromEnd(1);
    return view.with(
        new Layout(
            layout.type(),
            layout.shape().dropLast(2).append(rows.count, columns.count, rows.size, columns.size),
            layout
                .strides()
                .dropLast(2)
                .append(rows.size * down, columns.size * along, down, along),
            layout.offset() + rows.start * down + columns.start * along,
            1));
  }
}
