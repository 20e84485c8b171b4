package dev.ingot.runtime.tiling.rows;

import dev.ingot.runtime.jit.rows.RowKernel;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import java.util.List;
import java.util.Optional;

/** A reduction, a normalisation or a softmax along the last axis, where the source is adjacent. */
public record RowWork(
    Processor processor, RowKernel.RowOperation function, StepOperand source, Output output)
    implements EpilogueWork {
  @Override
  public String algorithm() {
    return "rows";
  }

  @Override
  public List<StepOperand> inputs() {
    return List.of(source);
  }

  @Override
  public long cycles() {
    long rows = source.count() / source.shape().fromEnd(1);
    return 6 * processor.isa().vectors(source.count()) + 100 * rows;
  }

  @Override
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(function));
  }

  @Override
  public List<List<Task>> phases() {
    return List.of(
        shared(
            Boxes.cover(
                processor,
                source,
                output,
                true,
                (rows, columns, from, epilogue) ->
                    RowKernel.of(processor.isa(), function, rows, columns, from, epilogue))));
  }
}
