package dev.ingot.runtime.tuning;

import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Chooser.Question;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.Tensor;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.DoubleConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Finds the fastest plan of a program in two benchmarks. The first times every method of every
 * kernel, each within a whole plan, as weights are cold in a real call. The second times the plans
 * that the fastest methods make against the untuned one, which stays unless it clearly loses.
 */
public final class Tuner {
  /** The speedups below which a kernel, and a whole plan, stay as estimated. */
  private static final double KERNEL_MARGIN = 1.05;

  private static final double PLAN_MARGIN = 1.01;

  private final Program program;
  private final Weights weights;
  private final Tensor[] inputs;
  private final Function<Candidate, long[]> stepTimer;
  private final Function<Candidate, long[]> callTimer;

  public Tuner(Program program, Weights weights, Tensor[] inputs) {
    this(program, weights, inputs, Candidate::timeSteps, Candidate::timeCall);
  }

  Tuner(
      Program program,
      Weights weights,
      Tensor[] inputs,
      Function<Candidate, long[]> stepTimer,
      Function<Candidate, long[]> callTimer) {
    this.program = program;
    this.weights = weights;
    this.inputs = inputs.clone();
    this.stepTimer = stepTimer;
    this.callTimer = callTimer;
  }

  /** Tunes for the calling thread's thread pool, and tells {@code progress} from 0 to 1. */
  public Tuning run(DoubleConsumer progress) {
    progress.accept(0);
    Map<String, Method> winners = timeKernels(done -> progress.accept(done / 2));
    return timePlans(winners, done -> progress.accept((1 + done) / 2));
  }

  /** Returns the signatures for which a method clearly beats the estimated one. */
  private Map<String, Method> timeKernels(DoubleConsumer progress) {
    try (PlanBenchmark benchmark = new PlanBenchmark(program, weights, inputs)) {
      Map<String, List<Question>> kernels =
          bySignature(benchmark.add(inLayers(Chooser.BY_ESTIMATE)));
      kernels.values().removeIf(alike -> isAboutPlan(alike.get(0)));
      Map<Method, Candidate> plans = new EnumMap<>(Method.class);
      kernels.values().stream()
          .flatMap(alike -> alike.get(0).methods().stream())
          .distinct()
          .forEach(method -> plans.put(method, benchmark.add(inLayers(Chooser.favouring(method)))));
      if (plans.isEmpty()) {
        return Map.of();
      }
      Map<Candidate, List<long[]>> times = benchmark.run(stepTimer, progress);
      // A kernel that some plan lowers without asking has no times to compare.
      plans.values().forEach(plan -> kernels.entrySet().retainAll(bySignature(plan).entrySet()));
      Map<Method, Map<String, RoundTimes>> timesOf = new EnumMap<>(Method.class);
      plans.forEach((method, plan) -> timesOf.put(method, kernelTimes(plan, at(times, plan))));

      Map<String, Method> winners = new HashMap<>();
      kernels.forEach(
          (signature, alike) -> {
            List<Method> methods = alike.get(0).methods();
            clearWinner(methods, method -> at(at(timesOf, method), signature), KERNEL_MARGIN)
                .ifPresent(method -> winners.put(signature, method));
          });
      return winners;
    }
  }

  private Tuning timePlans(Map<String, Method> winners, DoubleConsumer progress) {
    try (PlanBenchmark benchmark = new PlanBenchmark(program, weights, inputs)) {
      Candidate untuned = benchmark.add(Chooser.BY_ESTIMATE);
      Candidate layers = benchmark.add(inLayers(Chooser.BY_ESTIMATE));
      benchmark.add(Choices.preferring(winners));
      benchmark.add(inLayers(Choices.preferring(winners)));
      benchmark.add(Choices.preferring(outsideGroups(winners, untuned, layers)));
      Map<Candidate, List<long[]>> times = benchmark.run(callTimer, progress);
      Function<Candidate, RoundTimes> timesOf = plan -> RoundTimes.of(at(times, plan));
      Candidate best = clearWinner(benchmark.candidates(), timesOf, PLAN_MARGIN).orElse(untuned);
      return new Tuning(
          new Choices(TunedMachine.current(), best.departures()),
          changes(best),
          timesOf.apply(untuned).median(),
          timesOf.apply(best).speedup(timesOf.apply(untuned)));
    }
  }

  /** Returns the fastest of the {@code rivals} that clearly beat the first. */
  private static <T> Optional<T> clearWinner(
      List<T> rivals, Function<T, RoundTimes> timesOf, double margin) {
    RoundTimes first = timesOf.apply(rivals.get(0));
    return rivals.stream()
        .filter(rival -> timesOf.apply(rival).clearlyBeats(first, margin))
        .max(Comparator.comparingDouble(rival -> timesOf.apply(rival).speedup(first)));
  }

  /** Sums the steps of each signature's kernels, the copies that they need included. */
  private static Map<String, RoundTimes> kernelTimes(Candidate plan, List<long[]> rounds) {
    Map<String, List<Integer>> stepsByNode =
        IntStream.range(0, plan.steps().size())
            .boxed()
            .collect(Collectors.groupingBy(i -> plan.steps().get(i).node()));
    Map<String, RoundTimes> timesOf = new HashMap<>();
    bySignature(plan)
        .forEach(
            (signature, alike) -> {
              List<Integer> steps =
                  alike.stream()
                      .flatMap(
                          kernel -> stepsByNode.getOrDefault(kernel.node(), List.of()).stream())
                      .toList();
              timesOf.put(signature, RoundTimes.of(rounds, steps));
            });
    return timesOf;
  }

  /** A method that wins for a layer alone may break up a depth-first group that gained more. */
  private static Map<String, Method> outsideGroups(
      Map<String, Method> winners, Candidate grouped, Candidate layers) {
    Map<String, List<String>> joined = stepKinds(grouped);
    Map<String, List<String>> apart = stepKinds(layers);
    Map<String, Method> outside = new HashMap<>(winners);
    for (Question kernel : layers.answers().keySet()) {
      List<String> own = apart.getOrDefault(kernel.node(), List.of());
      if (!own.equals(joined.getOrDefault(kernel.node(), List.of()))) {
        outside.remove(kernel.signature());
      }
    }
    return outside;
  }

  private static Map<String, List<String>> stepKinds(Candidate plan) {
    return plan.steps().stream()
        .collect(
            Collectors.groupingBy(Step::node, Collectors.mapping(Step::kind, Collectors.toList())));
  }

  private static List<Tuning.Change> changes(Candidate plan) {
    Map<String, Method> departures = plan.departures();
    return bySignature(plan).entrySet().stream()
        .filter(entry -> departures.containsKey(entry.getKey()))
        .map(
            entry ->
                new Tuning.Change(
                    entry.getKey(),
                    entry.getValue().stream()
                        .filter(question -> !isAboutPlan(question))
                        .map(Question::node)
                        .toList(),
                    Chooser.BY_ESTIMATE.choose(entry.getValue().get(0)),
                    at(departures, entry.getKey())))
        .toList();
  }

  private static Map<String, List<Question>> bySignature(Candidate plan) {
    return plan.answers().keySet().stream()
        .collect(
            Collectors.groupingBy(Question::signature, LinkedHashMap::new, Collectors.toList()));
  }

  /** Without depth-first groups, each step belongs to one kernel. */
  private static Chooser inLayers(Chooser kernels) {
    return question -> isAboutPlan(question) ? Method.LAYERS : kernels.choose(question);
  }

  private static boolean isAboutPlan(Question question) {
    return question.methods().contains(Method.LAYERS);
  }

  private static <K, V> V at(Map<K, V> map, K key) {
    return Objects.requireNonNull(map.get(key));
  }
}
