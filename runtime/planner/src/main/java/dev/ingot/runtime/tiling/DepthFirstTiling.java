package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.PlanRemark.Topic;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Reason;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.StepOperand;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Depth-first tiling: groups consecutive steps into {@link DepthFirstGroup}s where that is
 * cheapest. A group saves writing a large tensor out of the cache and reading it back, and costs
 * the rows that two threads both compute.
 */
public final class DepthFirstTiling {
  private static final int MAX_LAYERS = 8;

  /** The cost of a byte that one step writes beyond its core's cache and the next reads. */
  private static final double CYCLES_PER_BYTE = 0.3;

  private final Schedule schedule;
  private final List<Step> steps;

  /** How often each piece of memory is touched, by steps or as an output. */
  private final Map<Storage, Integer> uses = new HashMap<>();

  /** For each step, why it cannot run in one group with the next, whatever that would save. */
  private final @Nullable Reason[] obstacles;

  /** For each step without an obstacle, what a group of it and the next would cost. */
  private final @Nullable GroupCost[] pairs;

  /** For the best grouping of each prefix of the steps, where its last group starts. */
  private final int[] lastStart;

  /**
   * What some consecutive layers cost in cycles of all cores, one after the other and as a group.
   */
  private record GroupCost(
      double apart, double grouped, long workingBytes, long budgetBytes, boolean overwritesSource) {
    /** Whole cycles add up exactly, so a run of layers is grouped alike in any schedule. */
    double saving() {
      return workingBytes > budgetBytes || overwritesSource
          ? Double.NEGATIVE_INFINITY
          : Math.rint(apart - grouped);
    }

    Reason comparison() {
      return Reason.of(
          "an estimated %,d cycles as a group, against %,d apart",
          Math.round(grouped), Math.round(apart));
    }

    Reason refusal() {
      if (workingBytes > budgetBytes) {
        return Reason.of(
            "their rows and weights take %,d KiB, over half of the L2 cache (%,d KiB)",
            workingBytes >> 10, budgetBytes >> 10);
      }
      if (overwritesSource) {
        return Reason.of("the result is written over what an earlier layer still reads");
      }
      return saving() > 0 ? Reason.of("another grouping saves more") : comparison();
    }
  }

  /** Groups the steps by dynamic programming, to save the most cycles. */
  public DepthFirstTiling(Schedule schedule) {
    this.schedule = schedule;
    steps = schedule.steps();
    Stream.concat(
            steps.stream().flatMap(step -> step.touched().stream()), schedule.outputs().stream())
        .filter(operand -> operand.storage() instanceof Temporary)
        .forEach(operand -> uses.merge(operand.storage(), 1, Integer::sum));
    obstacles = new Reason[steps.size()];
    pairs = new GroupCost[steps.size()];
    for (int i = 0; i + 1 < steps.size(); i++) {
      obstacles[i] = obstacle(steps.get(i), steps.get(i + 1));
    }
    lastStart = new int[steps.size() + 1];
    double[] saved = new double[steps.size() + 1];
    for (int end = 1; end <= steps.size(); end++) {
      saved[end] = saved[end - 1];
      lastStart[end] = end - 1;
      for (int start = end - 2;
          start >= Math.max(0, end - MAX_LAYERS) && obstacles[start] == null;
          start--) {
        GroupCost estimate = estimate(layers(start, end));
        if (start == end - 2) {
          pairs[start] = estimate;
        }
        if (saved[start] + estimate.saving() > saved[end]) {
          saved[end] = saved[start] + estimate.saving();
          lastStart[end] = start;
        }
      }
    }
  }

  /** Tells whether any group is estimated to save time. */
  public boolean findsGroups() {
    int end = steps.size();
    while (end > 0 && lastStart[end] == end - 1) {
      end--;
    }
    return end > 0;
  }

  /**
   * Returns the schedule with its groups, or without them if tuning has overruled the estimates.
   */
  public Schedule schedule(boolean grouped) {
    Deque<Step> result = new ArrayDeque<>();
    for (int end = steps.size(); end > 0; end = lastStart[end]) {
      int start = lastStart[end];
      boolean isGroup = grouped && start < end - 1;
      result.push(withRefusal(isGroup ? group(start, end) : steps.get(end - 1), end - 1));
      for (int i = end - 2; !grouped && i >= start; i--) {
        result.push(
            steps
                .get(i)
                .with(refusal(i, Reason.of("tuning timed the plan faster without groups"))));
      }
    }
    return schedule.withSteps(List.copyOf(result));
  }

  /** Cuts the steps wherever no group could span the cut, whatever the sizes of the data. */
  public List<List<Step>> runs() {
    List<List<Step>> runs = new ArrayList<>();
    int start = 0;
    for (int end = 1; end <= steps.size(); end++) {
      if (end == steps.size() || !mayJoin(asLayer(steps.get(end - 1)), asLayer(steps.get(end)))) {
        runs.add(steps.subList(start, end));
        start = end;
      }
    }
    return runs;
  }

  private boolean mayJoin(@Nullable Layer first, @Nullable Layer second) {
    return first != null
        && second != null
        && first.result().rank() == 4
        && second.result().rank() == 4
        && first.result().storage().equals(second.source().storage())
        && uses.getOrDefault(first.result().storage(), 0) == 2
        && first.weightBytes() + second.weightBytes() <= budgetBytes(first.processor());
  }

  private static long budgetBytes(Processor processor) {
    return processor.cacheBytes() / 2;
  }

  private Step group(int start, int end) {
    List<Step> parts = steps.subList(start, end);
    List<String> names = new ArrayList<>();
    List<String> kinds = new ArrayList<>();
    Provenance all = Provenance.of("", "");
    for (Step part : parts) {
      names.add(part.provenance().name());
      kinds.add(part.kind());
      all = all.followedBy(part.provenance().naming());
    }
    List<Layer> layers = layers(start, end);
    GroupCost estimate = estimate(layers);
    PlanRemark remark =
        PlanRemark.of(
            Topic.DEPTH_FIRST,
            "`%s` run a few rows at a time, in %,d KiB of cache: %s",
            String.join("`, `", names),
            estimate.workingBytes() >> 10,
            estimate.comparison());
    return new Step.Jit(all.with(remark), String.join("+", kinds), new DepthFirstGroup(layers));
  }

  /**
   * Says why {@code step}, which ends at {@code position}, is not grouped with a layer that it
   * feeds.
   */
  private Step withRefusal(Step step, int position) {
    if (position + 1 == steps.size()
        || !isCandidate(steps.get(position), steps.get(position + 1))) {
      return step;
    }
    GroupCost pair = pairs[position];
    return step.with(
        refusal(
            position, pair != null ? pair.refusal() : Objects.requireNonNull(obstacles[position])));
  }

  private PlanRemark refusal(int position, Reason why) {
    return PlanRemark.of(
        Topic.DEPTH_FIRST,
        "`%s` is not grouped with `%s`: %s",
        steps.get(position).provenance().name(),
        steps.get(position + 1).provenance().name(),
        why);
  }

  /**
   * Tells whether a reader of the plan might expect a group: of a layer and a neighbour that slides
   * or multiplies.
   */
  private static boolean isCandidate(Step step, Step next) {
    return (streamsRows(step) || streamsRows(next))
        && (streamsRows(step) || step.operations() > 0)
        && (streamsRows(next) || next.operations() > 0)
        && !step.provenance().name().equals(next.provenance().name())
        && next.touched().get(0).storage().equals(step.result().storage());
  }

  private List<Layer> layers(int start, int end) {
    List<Layer> layers = new ArrayList<>();
    for (Step step : steps.subList(start, end)) {
      layers.add(Objects.requireNonNull(asLayer(step)));
    }
    return layers;
  }

  private @Nullable Reason obstacle(Step step, Step next) {
    Layer first = asLayer(step);
    Layer second = asLayer(next);
    if (first == null || second == null || !streamsRows(step) || !streamsRows(next)) {
      Step culprit = streamsRows(step) ? next : step;
      return Reason.of(
          "the kernel of `%s` cannot run a few rows at a time", culprit.provenance().name());
    }
    StepOperand passed = first.result();
    StepOperand read = second.source();
    if (uses.getOrDefault(passed.storage(), 0) != 2) {
      return Reason.of("its whole result is needed elsewhere");
    }
    boolean readAsWritten =
        passed.storage().equals(read.storage())
            && passed.shape().equals(read.shape())
            && passed.layout().normalized().equals(read.layout().normalized());
    return readAsWritten ? null : Reason.of("its result is read through another view");
  }

  private static @Nullable Layer asLayer(Step step) {
    return step instanceof Step.Jit generated && generated.work() instanceof Layer layer
        ? layer
        : null;
  }

  private static boolean streamsRows(Step step) {
    Layer layer = asLayer(step);
    return layer != null
        && layer.result().rank() == 4
        && layer.result().size(3) > 1
        && !Output.hasManyShortLines(
            layer.result().count(), layer.result().shape().from(2).product())
        && layer.scratchBytes() == 0;
  }

  private static GroupCost estimate(List<Layer> layers) {
    DepthFirstGroup group = new DepthFirstGroup(layers);
    Processor processor = group.processor();
    double apart = layers.stream().mapToLong(Layer::cycles).sum();
    for (Layer layer : layers.subList(0, layers.size() - 1)) {
      double bytes = (double) layer.result().count() * layer.result().type().bytes();
      // A tensor that is small beside the caches mostly stays in them.
      double caches = (double) (processor.cacheBytes() * processor.threads());
      apart += CYCLES_PER_BYTE * Math.max(0, bytes - caches / 8) * Math.min(1, bytes / caches);
    }
    long budget = budgetBytes(processor);
    double grouped = group.workingBytes() > budget ? Double.POSITIVE_INFINITY : group.cycles();
    return new GroupCost(
        apart, grouped, group.workingBytes(), budget, overwritesWhatItReads(layers));
  }

  /** Only the last layer's own operands may lie under the result, as other threads lag behind. */
  private static boolean overwritesWhatItReads(List<Layer> layers) {
    return layers.get(layers.size() - 1).result().storage() instanceof Temporary result
        && layers.subList(0, layers.size() - 1).stream()
            .flatMap(layer -> layer.operands().stream())
            .anyMatch(
                operand ->
                    operand.storage() instanceof Temporary read
                        && read.owner().equals(result.owner()));
  }
}
