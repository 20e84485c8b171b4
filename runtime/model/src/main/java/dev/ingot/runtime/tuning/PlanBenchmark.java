package dev.ingot.runtime.tuning;

import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleConsumer;
import java.util.function.Function;

/**
 * Times plans of one program in alternating rounds, all on the calling thread's pool: OpenMP stops
 * spinning once a process has more of its threads than cores. It owns their packed weights.
 */
final class PlanBenchmark implements AutoCloseable {
  private static final int MIN_ROUNDS = 9;
  private static final int MAX_ROUNDS = 101;

  /** The timed work after which no further round begins. */
  private static final double BUDGET_NANOS = 2e9;

  private final Program program;
  private final Tensor[] inputs;
  private final Constants constants;
  private final List<Candidate> candidates = new ArrayList<>();

  PlanBenchmark(Program program, Weights weights, Tensor[] inputs) {
    this.program = program;
    this.inputs = inputs;
    this.constants = new Constants(weights);
  }

  /**
   * Returns the candidate that {@code chooser} leads to, which may be one that was added before.
   */
  Candidate add(Chooser chooser) {
    Candidate added = new Candidate(program, constants, inputs, chooser);
    for (Candidate earlier : candidates) {
      if (earlier.answers().equals(added.answers())) {
        added.close();
        return earlier;
      }
    }
    candidates.add(added);
    return added;
  }

  List<Candidate> candidates() {
    return List.copyOf(candidates);
  }

  /**
   * Returns the parts of each candidate's time in each round, and tells {@code progress} from 0 to
   * 1.
   */
  Map<Candidate, List<long[]>> run(Function<Candidate, long[]> timer, DoubleConsumer progress) {
    Map<Candidate, List<long[]>> times = new HashMap<>();
    double spent = 0;
    double done = 0;
    for (int round = 1; done < 1; round++) {
      for (int turn = 0; turn < candidates.size(); turn++) {
        Candidate candidate = candidates.get((round + turn) % candidates.size());
        long[] nanos = timer.apply(candidate);
        times.computeIfAbsent(candidate, first -> new ArrayList<>()).add(nanos);
        spent += (double) Arrays.stream(nanos).sum();
      }
      double enough = Math.min((double) round / MIN_ROUNDS, spent / BUDGET_NANOS);
      done = Math.min(1, Math.max(enough, (double) round / MAX_ROUNDS));
      progress.accept(done);
    }
    return times;
  }

  @Override
  public void close() {
    candidates.forEach(Candidate::close);
    constants.close();
  }
}
