package dev.ingot.compiler.profile;

import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.TimedStep;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * The median time of each step of a plan.
 *
 * <pre>{@code
 * Profile profile = Profile.measure(model, inputs, 2);
 * System.out.print(new ProfileTable(profile, MachineLimits.measure(LoadOptions.defaults())));
 * }</pre>
 */
public record Profile(List<StepTime> rows) {
  /** More calls than this would hardly move a median, and each is kept in memory. */
  private static final int MAX_CALLS = 1000;

  /** One step. Its rates are of the work that it is asked for, without padding or cache misses. */
  public record StepTime(PlanStep step, double millis) {
    public double gigaflops() {
      return millis == 0 ? 0 : (double) step.operations() / millis / 1e6;
    }

    public double gigabytesPerSecond() {
      return millis == 0 ? 0 : (double) step.bytes() / millis / 1e6;
    }
  }

  public Profile {
    rows = List.copyOf(rows);
  }

  /** Times calls of a model for about {@code seconds}, after one that makes its plan. */
  public static Profile measure(Model model, Map<String, Tensor> inputs, double seconds) {
    model.run(inputs);
    List<List<TimedStep>> calls = new ArrayList<>();
    long start = System.nanoTime();
    do {
      calls.add(model.profile(inputs));
    } while (calls.size() < MAX_CALLS && (double) (System.nanoTime() - start) < seconds * 1e9);
    return of(calls);
  }

  /** Takes the medians of one or more calls of one plan. */
  static Profile of(List<List<TimedStep>> calls) {
    List<TimedStep> first = calls.get(0);
    return new Profile(
        IntStream.range(0, first.size())
            .mapToObj(
                i -> {
                  long[] nanos =
                      calls.stream().mapToLong(call -> call.get(i).nanos()).sorted().toArray();
                  return new StepTime(first.get(i).step(), (double) nanos[nanos.length / 2] / 1e6);
                })
            .toList());
  }

  /** Returns the time of all steps. A whole call also copies its inputs and results. */
  public double millis() {
    return rows.stream().mapToDouble(StepTime::millis).sum();
  }
}
