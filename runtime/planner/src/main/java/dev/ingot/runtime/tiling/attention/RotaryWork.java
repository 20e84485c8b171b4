package dev.ingot.runtime.tiling.attention;

import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.attention.RotaryRows;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.tiling.Boxes;
import dev.ingot.runtime.tiling.EpilogueWork;
import dev.ingot.runtime.tiling.Output;
import java.util.List;
import java.util.Optional;

/**
 * A rotary embedding. The output's operands are the cosines and the sines, with the source's
 * leading axes. All are adjacent along the last axis.
 */
public record RotaryWork(
    Processor processor, StepOperand source, boolean interleaved, Output output)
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
  public Optional<List<Object>> tilingParameters() {
    return Optional.of(List.of(interleaved));
  }

  @Override
  public List<List<Task>> phases() {
    return List.of(shared(Boxes.cover(processor, source, output, true, this::rows)));
  }

  private SizedJitKernel rows(long rows, long columns, Strides from, Epilogue to) {
    List<Strides> strides =
        List.of(to.result(), to.operands().get(0).strides(), to.operands().get(1).strides(), from);
    int rotated = (int) output.operands().get(0).shape().fromEnd(1);
    return RotaryRows.of(rows, (int) columns, rotated, interleaved, strides);
  }
}
