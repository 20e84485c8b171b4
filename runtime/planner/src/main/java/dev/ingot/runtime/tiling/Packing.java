package dev.ingot.runtime.tiling;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.Epilogue;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.Strides;
import dev.ingot.runtime.jit.rows.PointwiseKernel;
import dev.ingot.runtime.jit.rows.Transposition;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.PackingRecipe;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.function.Supplier;

/** The work of a {@link PackingRecipe}. */
public record Packing(
    Processor processor,
    StepOperand source,
    StepOperand result,
    long scratchBytes,
    Supplier<List<Task>> tasks)
    implements JitWork {
  /**
   * Returns the fastest copy to adjacent columns, whose addresses are the result and the source.
   */
  public static SizedJitKernel copy(Isa isa, long rows, long columns, Strides from, Strides to) {
    return from.column() == Float.BYTES
        ? PointwiseKernel.of(isa, rows, columns, ElementType.F32, from, Epilogue.storing(to))
        : Transposition.of(rows, columns, from, to);
  }

  @Override
  public String algorithm() {
    return "panels";
  }

  @Override
  public List<List<Task>> phases() {
    return List.of(tasks.get());
  }

  @Override
  public List<StepOperand> operands() {
    return List.of(source);
  }
}
