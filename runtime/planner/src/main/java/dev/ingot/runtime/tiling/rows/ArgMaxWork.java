package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.rows.ColumnArgMax;
import dev.ingot.runtime.schedule.Location;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Output;
import dev.ingot.runtime.tiling.Range;
import java.util.ArrayList;
import java.util.List;

/**
 * An argmax along the middle axis of {@code [1, rows, columns]}, whose columns are adjacent. The
 * threads divide the columns.
 *
 * @param output the positions as floats, of the shape {@code [1, 1, columns]}
 */
public record ArgMaxWork(Processor processor, StepOperand source, Output output)
    implements ColumnReduction {
  private static final long TASK_COLUMNS = 2048;

  @Override
  public List<List<Task>> phases() {
    long rows = source.size(1);
    List<Task> tasks = new ArrayList<>();
    for (Range columns : Range.upTo(source.size(2)).cutAt(TASK_COLUMNS)) {
      SizedJitKernel kernel =
          ColumnArgMax.of(
              processor.isa(), columns.size(), source.strideBytes(1), output.epilogue(result()));
      long first = columns.start();
      List<Location> addresses = output.addresses(result().at(0, 0, first), 0, 0, first);
      addresses.add(source.at(0, rows - 1, first));
      Task task = new Task();
      task.call(kernel, rows, addresses);
      tasks.add(task);
    }
    return List.of(shared(tasks));
  }
}
