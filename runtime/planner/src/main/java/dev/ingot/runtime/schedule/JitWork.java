package dev.ingot.runtime.schedule;

import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.PostOp;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.isa.CallingConvention;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import java.util.List;
import java.util.Optional;

/** A way to compute a step with JIT kernels. Its tasks are made when they are needed. */
public interface JitWork {
  Processor processor();

  /** Returns a word for the algorithm, such as {@code winograd4}. */
  String algorithm();

  /**
   * Returns the tasks by phase. Those of a phase may run in any order, and neighbours tend to run
   * on one thread. All end before the next phase begins.
   */
  List<List<Task>> phases();

  /**
   * Returns all that its tasks depend on besides its class, its processor, its post-ops and the
   * layouts of its operands and result. Steps that agree in all this are tiled once. It is empty if
   * the tasks name any other memory but {@link Scratch} and {@link #workspaces} that its recipe
   * keeps.
   */
  default Optional<List<Object>> tilingParameters() {
    return Optional.empty();
  }

  /** Returns the JIT kernel that runs its tasks on a system with this calling convention. */
  default JitKernel dispatcher(CallingConvention convention) {
    return new TaskDispatcher(convention);
  }

  /** Lists the tensors that it reads. */
  List<StepOperand> operands();

  StepOperand result();

  /** Lists the pointwise functions that it applies before it stores. */
  default List<PostOp> postOps() {
    return List.of();
  }

  /** Returns what a plan calls each of the {@link #postOps}. */
  default List<String> postOpNames() {
    return List.of();
  }

  /** Lists the memory in which its phases pass data on. */
  default List<Temporary> workspaces() {
    return List.of();
  }

  /** Returns how much {@link Scratch} it needs. */
  default long scratchBytes() {
    return 0;
  }

  /** Returns twice the number of products that the plain algorithm sums. */
  default long operations() {
    return 0;
  }

  /**
   * Tells whether it treats subnormal floats as zero. Sums of products do, since each would stall
   * the processor, unless a post-op links such floats with ordinary numbers.
   */
  default boolean flushesSubnormals() {
    for (PostOp postOp : postOps()) {
      if (needsSubnormals(postOp.call())) {
        return false;
      }
    }
    return operations() > 0;
  }

  private static boolean needsSubnormals(OpCall call) {
    if (call.op() instanceof Composite composite) {
      return composite.expand(
          call, false, number -> false, (step, in) -> needsSubnormals(step) || in.contains(true));
    }
    return call.op() == Unary.EXP || call.op() == Unary.LOG || call.op() == Unary.SOFTPLUS;
  }
}
