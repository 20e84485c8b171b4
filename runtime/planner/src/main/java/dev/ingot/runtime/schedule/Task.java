package dev.ingot.runtime.schedule;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.jit.SizedJitKernel;
import dev.ingot.runtime.jit.TaskDispatcher;
import dev.ingot.runtime.shape.Dims;
import java.util.ArrayList;
import java.util.List;

/**
 * Calls of JIT kernels that one thread makes, in order. One instance can stand for a {@link
 * #series} of tasks, such as one for each attention head, whose addresses the dispatcher computes.
 */
public final class Task {
  private final List<JitCall> calls = new ArrayList<>();
  private final long repeats;

  /** One call, with all its arguments. */
  public record JitCall(JitKernel jitKernel, Dims sizes, long count, List<Location> addresses) {}

  public Task() {
    this(1);
  }

  private Task(long repeats) {
    this.repeats = repeats;
  }

  /** Returns {@code count} tasks that differ only by the {@link Location#stride} of addresses. */
  public static Task series(long count) {
    if (count < 1) {
      throw new IllegalArgumentException("a series of " + count + " tasks");
    }
    return new Task(count);
  }

  public void call(SizedJitKernel sized, long count, List<Location> addresses) {
    if (count < 1 || addresses.size() >= TaskDispatcher.MAX_ARGUMENTS) {
      throw new IllegalArgumentException(
          count + " times " + sized + " at " + addresses.size() + " addresses");
    }
    calls.add(new JitCall(sized.jitKernel(), sized.sizes(), count, addresses));
  }

  /** Adds the calls of all tasks of {@code next} to this single task, and returns it. */
  public Task then(Task next) {
    if (repeats > 1) {
      throw new IllegalStateException("a series of tasks cannot be continued");
    }
    for (Task task : next.unrolled()) {
      calls.addAll(task.calls);
    }
    return this;
  }

  /** Returns the series whose tasks go on with those of {@code next}, which has as many. */
  public Task alongWith(Task next) {
    Task both = new Task(repeats);
    both.calls.addAll(calls);
    both.calls.addAll(next.calls);
    return both;
  }

  /** Lists each task of the series by itself. */
  public List<Task> unrolled() {
    if (repeats == 1) {
      return List.of(this);
    }
    List<Task> tasks = new ArrayList<>();
    for (long index = 0; index < repeats; index++) {
      Task task = new Task();
      for (JitCall call : calls) {
        List<Location> addresses = new ArrayList<>();
        for (Location address : call.addresses()) {
          addresses.add(address.inTask(index));
        }
        task.calls.add(new JitCall(call.jitKernel(), call.sizes(), call.count(), addresses));
      }
      tasks.add(task);
    }
    return tasks;
  }

  /** Returns how many tasks this stands for. */
  public long repeats() {
    return repeats;
  }

  /** Returns the calls of the first task of the series. */
  public List<JitCall> calls() {
    return calls;
  }
}
