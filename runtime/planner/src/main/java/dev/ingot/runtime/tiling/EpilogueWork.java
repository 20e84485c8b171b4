package dev.ingot.runtime.tiling;

import dev.ingot.ir.op.PostOp;
import dev.ingot.runtime.schedule.JitWork;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Task;
import java.util.ArrayList;
import java.util.List;

/** Work that ends in an {@link Output}. */
public interface EpilogueWork extends JitWork {
  /** Below this many cycles of work, waking the thread pool costs more than it saves. */
  long PARALLEL_CYCLES = 16_000;

  Output output();

  /** Lists what it reads before its post-ops. */
  List<StepOperand> inputs();

  @Override
  default List<StepOperand> operands() {
    List<StepOperand> operands = new ArrayList<>(inputs());
    operands.addAll(output().operands());
    return operands;
  }

  @Override
  default StepOperand result() {
    return output().result();
  }

  @Override
  default List<PostOp> postOps() {
    return output().postOps();
  }

  @Override
  default List<String> postOpNames() {
    return output().names();
  }

  /** Estimates the time on one core, roughly, with all data in its cache. */
  default long cycles() {
    int lanes = processor().isa().lanes();
    return operations() / (4L * lanes) + result().count() / lanes * (3 + output().postOps().size());
  }

  /** Returns {@code tasks}, or one task of them all if they are too little work to share. */
  default List<Task> shared(List<Task> tasks) {
    return cycles() < PARALLEL_CYCLES
        ? List.of(tasks.stream().reduce(new Task(), Task::then))
        : tasks;
  }
}
