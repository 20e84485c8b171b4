package dev.ingot.runtime.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.dnnl.DnnlStream;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.SizeValues;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/** Runs schedules in an arena of just their size, whose old contents and margins it watches. */
public final class GuardedArena {
  private static final int MARGIN = 4096;
  private static final long NANS = -1;

  private GuardedArena() {}

  /** Returns the results, which must be the same after an arena of NaN and after one of zeros. */
  public static List<Tensor> run(Schedule schedule, Constants constants, List<Tensor> inputs) {
    try (DnnlStream dnnlStream = new DnnlStream();
        Plan shared = new Plan(SymbolicSchedule.of(schedule), constants);
        Binding plan = new Binding(shared, SizeValues.RECORDED, null);
        NativeMemory memory = new NativeMemory(plan.arenaBytes() + 2 * MARGIN)) {
      List<Tensor> results = run(plan, inputs, memory.span(), dnnlStream, NANS);
      assertThat(run(plan, inputs, memory.span(), dnnlStream, 0))
          .as("the results on an arena of zeros")
          .isEqualTo(results);
      return results;
    }
  }

  private static List<Tensor> run(
      Binding plan, List<Tensor> inputs, Span memory, DnnlStream dnnlStream, long filling) {
    fill(memory, filling);
    Tensor[] outputs = new Tensor[plan.outputTypes().size()];
    Span arena = memory.slice(MARGIN, plan.arenaBytes());
    plan.run(inputs.toArray(Tensor[]::new), outputs, arena, dnnlStream, null);
    for (long start : new long[] {0, MARGIN + arena.bytes()}) {
      ByteBuffer margin = memory.buffer(start, MARGIN);
      while (margin.hasRemaining()) {
        if (margin.getLong() != filling) {
          throw new AssertionError(
              "a step wrote outside the arena: " + plan.plan().schedule().recorded().steps());
        }
      }
    }
    return List.of(outputs);
  }

  /** Counts the calls of JIT kernels, each of which takes time to bind and room in a table. */
  public static long calls(Schedule schedule) {
    return jitCalls(schedule).count();
  }

  /** Lists the different JIT kernels, each of which is generated. */
  public static List<JitKernel> jitKernels(Schedule schedule) {
    return jitCalls(schedule).map(Task.JitCall::jitKernel).distinct().toList();
  }

  /** Returns the size of the arena, with the scratch memory of all threads. */
  public static long bytes(Schedule schedule, Constants constants) {
    try (Plan plan = new Plan(SymbolicSchedule.of(schedule), constants)) {
      return new Binding(plan, SizeValues.RECORDED, null).arenaBytes();
    }
  }

  private static Stream<Task.JitCall> jitCalls(Schedule schedule) {
    return schedule.steps().stream()
        .filter(Step.Jit.class::isInstance)
        .flatMap(step -> ((Step.Jit) step).work().phases().stream())
        .flatMap(List::stream)
        .flatMap(task -> task.calls().stream());
  }

  private static void fill(Span span, long filling) {
    for (ByteBuffer piece : span.pieces()) {
      while (piece.hasRemaining()) {
        piece.putLong(filling);
      }
    }
  }
}
