package dev.ingot.compiler.onnx.model;

import dev.ingot.tensor.IngotException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The main graph, a branch or the body of a loop.
 *
 * @param steps those that the outputs and the {@link RequireNodes} need, each after the ones that
 *     it reads
 * @param unused the others
 */
public record OnnxGraph(
    List<String> inputs, List<OnnxNode> steps, List<OnnxNode> unused, List<String> outputs) {
  /** Keeps the order of {@code steps} where it can. Some converters append nodes out of order. */
  static OnnxGraph schedule(List<String> inputs, List<OnnxNode> steps, List<String> outputs) {
    Map<String, Integer> producers = new HashMap<>();
    for (int i = 0; i < steps.size(); i++) {
      for (String output : steps.get(i).outputs()) {
        producers.put(output, i);
      }
    }
    Map<Integer, List<Integer>> readers = new HashMap<>();
    Map<Integer, Integer> waiting = new HashMap<>();
    Deque<Integer> pending = new ArrayDeque<>(producersOf(outputs, producers));
    IntStream.range(0, steps.size())
        .filter(step -> RequireNodes.relation(steps.get(step)).isPresent())
        .forEach(pending::add);
    while (!pending.isEmpty()) {
      int step = pending.pop();
      if (!waiting.containsKey(step)) {
        List<Integer> sources = producersOf(steps.get(step).reads(), producers);
        waiting.put(step, sources.size());
        sources.forEach(
            source -> readers.computeIfAbsent(source, key -> new ArrayList<>()).add(step));
        pending.addAll(sources);
      }
    }
    List<OnnxNode> unused =
        IntStream.range(0, steps.size())
            .filter(step -> !waiting.containsKey(step))
            .mapToObj(steps::get)
            .toList();
    return new OnnxGraph(inputs, order(steps, waiting, readers), unused, outputs);
  }

  private static List<Integer> producersOf(List<String> names, Map<String, Integer> producers) {
    return names.stream().map(producers::get).filter(Objects::nonNull).toList();
  }

  private static List<OnnxNode> order(
      List<OnnxNode> steps, Map<Integer, Integer> waiting, Map<Integer, List<Integer>> readers) {
    Queue<Integer> ready = new PriorityQueue<>();
    waiting.entrySet().stream()
        .filter(entry -> entry.getValue() == 0)
        .forEach(entry -> ready.add(entry.getKey()));
    List<OnnxNode> order = new ArrayList<>();
    while (!ready.isEmpty()) {
      int step = ready.remove();
      waiting.remove(step);
      order.add(steps.get(step));
      for (int reader : readers.getOrDefault(step, List.of())) {
        if (waiting.merge(reader, -1, Integer::sum) == 0) {
          ready.add(reader);
        }
      }
    }
    if (!waiting.isEmpty()) {
      OnnxNode stuck = steps.get(Collections.min(waiting.keySet()));
      throw new IngotException(stuck.place() + ": it depends on a cycle of nodes");
    }
    return order;
  }

  /** Returns the steps in use, each followed by those of its branches. */
  public Stream<OnnxNode> allSteps() {
    return steps.stream()
        .flatMap(
            step ->
                Stream.concat(
                    Stream.of(step),
                    step.branches().values().stream().flatMap(OnnxGraph::allSteps)));
  }
}
