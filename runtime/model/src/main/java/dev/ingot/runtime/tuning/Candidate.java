package dev.ingot.runtime.tuning;

import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.lowering.Planner;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Chooser.Question;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.PlanCache;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.SymbolicSchedule;
import dev.ingot.tensor.Tensor;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One way to plan a program. It takes native memory only once it runs. */
final class Candidate implements AutoCloseable {
  private final Map<Question, Method> answers = new LinkedHashMap<>();
  private final Schedule schedule;
  private final PlanCache plans;
  private final Tensor[] inputs;
  private final Tensor[] outputs;

  Candidate(Program program, Constants constants, Tensor[] inputs, Chooser chooser) {
    this.schedule =
        Planner.plan(
            program,
            constants,
            HostMachine.current(),
            question -> answers.computeIfAbsent(question, chooser::choose));
    this.plans = new PlanCache(constants, Long.MAX_VALUE);
    this.inputs = inputs;
    this.outputs = new Tensor[schedule.outputs().size()];
  }

  /** Returns what lowering asked, in order, and what it was told. */
  Map<Question, Method> answers() {
    return Collections.unmodifiableMap(answers);
  }

  /** Returns the answers that differ from the estimate, by signature. */
  Map<String, Method> departures() {
    Map<String, Method> departures = new HashMap<>();
    answers.forEach(
        (question, method) -> {
          if (method != Chooser.BY_ESTIMATE.choose(question)) {
            departures.put(question.signature(), method);
          }
        });
    return departures;
  }

  List<Step> steps() {
    return schedule.steps();
  }

  /**
   * Returns the nanoseconds of each step. A timed run follows an untimed one, so the caches hold
   * what they would in a series of calls, and nothing of another candidate.
   */
  long[] timeSteps() {
    long[] nanos = new long[steps().size()];
    plans.run(inputs, outputs, () -> SymbolicSchedule.of(schedule), nanos);
    return nanos;
  }

  /** Returns the nanoseconds of such a run as one part, with its steps joined as in any call. */
  long[] timeCall() {
    plans.run(inputs, outputs, () -> SymbolicSchedule.of(schedule), null);
    long start = System.nanoTime();
    plans.run(inputs, outputs, () -> SymbolicSchedule.of(schedule), null);
    return new long[] {System.nanoTime() - start};
  }

  @Override
  public void close() {
    plans.close();
  }
}
