package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.routines.Epilogue;
import dev.ingot.runtime.routines.Pass;
import dev.ingot.runtime.routines.SizedRoutine;
import dev.ingot.runtime.routines.Strides;
import dev.ingot.runtime.routines.Transposition;
import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Recipe;
import dev.ingot.runtime.schedule.RoutineWork;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.x86.Isa;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.function.Supplier;

/** The work of a {@link Recipe}. */
record Packing(
    Processor processor,
    Operand source,
    Operand result,
    long scratchBytes,
    Supplier<List<Task>> tasks)
    implements RoutineWork {
  /**
   * Returns the fastest copy to adjacent columns, whose addresses are the result and the source.
   */
  static SizedRoutine copy(Isa isa, long rows, long columns, Strides from, Strides to) {
    return from.column() == Float.BYTES
        ? Pass.of(isa, rows, columns, ElementType.F32, from, Epilogue.storing(to))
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
  public List<Operand> operands() {
    return List.of(source);
  }

  @Override
  public List<PostOp> postOps() {
    return List.of();
  }

  @Override
  public List<String> postOpNames() {
    return List.of();
  }
}
