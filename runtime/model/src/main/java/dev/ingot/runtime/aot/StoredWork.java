package dev.ingot.runtime.aot;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.plan.Relocatable;
import dev.ingot.runtime.plan.TiledWork;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.schedule.Temporary;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** The work of a step after tiling and assembling, as plain values. */
record StoredWork(
    Processor processor,
    String algorithm,
    List<StepOperand> operands,
    StepOperand result,
    List<String> postOpNames,
    List<Temporary> workspaces,
    long scratchBytes,
    long operations,
    boolean flushesSubnormals,
    MachineCode unixDispatcher,
    StoredTables tables)
    implements TiledWork {
  static StoredWork of(JitWork work, Function<JitKernel, MachineCode> assembler) {
    return new StoredWork(
        work.processor(),
        work.algorithm(),
        work.operands(),
        work.result(),
        work.postOpNames(),
        work.workspaces(),
        work.scratchBytes(),
        work.operations(),
        work.flushesSubnormals(),
        assembler.apply(work.dispatcher(CallingConvention.UNIX)),
        StoredTables.of(work, assembler));
  }

  /** Returns none, as they are part of the machine code, and only the planner's passes ask. */
  @Override
  public List<PostOp> postOps() {
    return List.of();
  }

  @Override
  public JitKernel dispatcher(CallingConvention convention) {
    return convention == CallingConvention.UNIX
        ? unixDispatcher
        : TiledWork.super.dispatcher(convention);
  }

  @Override
  public List<List<Task>> phases() {
    throw new UnsupportedOperationException("its tasks are encoded already");
  }

  @Override
  public Relocatable link(ToLongFunction<JitKernel> code) {
    return tables.link(code);
  }
}
