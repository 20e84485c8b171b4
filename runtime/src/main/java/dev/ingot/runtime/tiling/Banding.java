package dev.ingot.runtime.tiling;

import dev.ingot.runtime.schedule.Operand;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.schedule.Provenance;
import dev.ingot.runtime.schedule.Schedule;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.Storage;
import dev.ingot.runtime.schedule.Temporary;
import dev.ingot.tensor.ElementType;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Joins neighbouring steps into {@link Band}s where that is cheapest. A band saves writing a large
 * tensor out of the cache and reading it back, and costs the lines that two threads both compute.
 */
public final class Banding {
  private static final int MAX_LAYERS = 8;

  /** The cost of a byte that one step writes beyond its core's cache and the next reads. */
  private static final double CYCLES_PER_BYTE = 0.3;

  private final List<Step> steps;

  /** How often each piece of memory is touched, by steps or as an output. */
  private final Map<Storage, Integer> uses = new HashMap<>();

  private Banding(Schedule schedule) {
    steps = schedule.steps();
    Stream.concat(
            steps.stream().flatMap(step -> step.touched().stream()), schedule.outputs().stream())
        .filter(operand -> operand.storage() instanceof Temporary)
        .forEach(operand -> uses.merge(operand.storage(), 1, Integer::sum));
  }

  public static Schedule of(Schedule schedule) {
    return new Schedule(schedule.inputs(), new Banding(schedule).joined(), schedule.outputs());
  }

  /** Finds for each start of the steps the bands that save the most, from those of shorter ones. */
  private List<Step> joined() {
    double[] saved = new double[steps.size() + 1];
    int[] lastStart = new int[steps.size() + 1];
    for (int end = 1; end <= steps.size(); end++) {
      saved[end] = saved[end - 1];
      lastStart[end] = end - 1;
      for (int start = end - 2;
          start >= Math.max(0, end - MAX_LAYERS) && feedsNext(start);
          start--) {
        double total = saved[start] + saving(layers(start, end));
        if (total > saved[end]) {
          saved[end] = total;
          lastStart[end] = start;
        }
      }
    }
    Deque<Step> joined = new ArrayDeque<>();
    for (int end = steps.size(); end > 0; end = lastStart[end]) {
      joined.push(lastStart[end] == end - 1 ? steps.get(end - 1) : band(lastStart[end], end));
    }
    return List.copyOf(joined);
  }

  private Step band(int start, int end) {
    List<Step> parts = steps.subList(start, end);
    String kind = parts.stream().map(Step::kind).collect(Collectors.joining("+"));
    Provenance all = parts.get(0).provenance();
    for (Step part : parts.subList(1, parts.size())) {
      all = all.followedBy(part.provenance());
    }
    return new Step.Generated(all, kind, new Band(layers(start, end)));
  }

  private List<Layer> layers(int start, int end) {
    return steps.subList(start, end).stream().map(step -> layer(step).orElseThrow()).toList();
  }

  private boolean feedsNext(int position) {
    Optional<Layer> first = layer(steps.get(position));
    Optional<Layer> next = layer(steps.get(position + 1));
    if (first.isEmpty() || next.isEmpty()) {
      return false;
    }
    Operand passed = first.get().result();
    Operand read = next.get().source();
    return passed.type() == ElementType.F32
        && uses.getOrDefault(passed.storage(), 0) == 2
        && passed.storage().equals(read.storage())
        && passed.shape().equals(read.shape())
        && passed.layout().normalized().equals(read.layout().normalized());
  }

  private static Optional<Layer> layer(Step step) {
    return step instanceof Step.Generated generated
            && generated.work() instanceof Layer layer
            && layer.result().rank() == 4
            && layer.result().size(3) > 1
            && !Output.hasManyShortLines(
                layer.result().count(), layer.result().shape().from(2).product())
            && layer.scratchBytes() == 0
        ? Optional.of(layer)
        : Optional.empty();
  }

  private static double saving(List<Layer> layers) {
    Band band = new Band(layers);
    Processor processor = band.processor();
    if (band.workingBytes() > processor.cacheBytes() / 2 || overwritesWhatItReads(layers)) {
      return Double.NEGATIVE_INFINITY;
    }
    double apart = layers.stream().mapToLong(Layer::cycles).sum();
    for (Layer layer : layers.subList(0, layers.size() - 1)) {
      double bytes = (double) layer.result().count() * Float.BYTES;
      // A tensor that is small beside the caches mostly stays in them.
      double caches = (double) (processor.cacheBytes() * processor.threads());
      apart += CYCLES_PER_BYTE * Math.max(0, bytes - caches / 8) * Math.min(1, bytes / caches);
    }
    return apart - band.cycles();
  }

  /** Only the last layer's own operands may lie under the result, as other threads lag behind. */
  private static boolean overwritesWhatItReads(List<Layer> layers) {
    Temporary result = ((Temporary) layers.get(layers.size() - 1).result().storage()).owner();
    return layers.subList(0, layers.size() - 1).stream()
        .flatMap(layer -> layer.operands().stream())
        .anyMatch(
            operand -> operand.storage() instanceof Temporary read && read.owner().equals(result));
  }
}
