package dev.ingot.runtime.schedule;

import dev.ingot.runtime.routines.Dispatcher;
import dev.ingot.runtime.routines.Routine;
import java.util.ArrayList;
import java.util.List;

/** Calls of routines that one thread makes, in order. */
public final class Task {
  private final List<RoutineCall> calls = new ArrayList<>();

  /** One call, with the arguments that follow its count. */
  public record RoutineCall(Routine routine, long count, List<Location> addresses) {}

  public void call(Routine routine, long count, List<Location> addresses) {
    if (count < 1 || addresses.size() >= Dispatcher.MAX_ARGUMENTS) {
      throw new IllegalArgumentException(
          count + " times " + routine + " at " + addresses.size() + " addresses");
    }
    calls.add(new RoutineCall(routine, count, addresses));
  }

  /** Adds the calls of {@code next}, and returns this task. */
  public Task then(Task next) {
    calls.addAll(next.calls);
    return this;
  }

  public List<RoutineCall> calls() {
    return calls;
  }
}
