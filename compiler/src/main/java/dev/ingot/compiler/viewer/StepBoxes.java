package dev.ingot.compiler.viewer;

import dev.ingot.compiler.viewer.Page.BoxOperand;
import dev.ingot.compiler.viewer.Page.PageBox;
import dev.ingot.compiler.viewer.Page.StepDetails;
import dev.ingot.compiler.viewer.Page.StepReason;
import dev.ingot.compiler.viewer.Page.Time;
import dev.ingot.ir.list.Lists;
import dev.ingot.runtime.PlanStep;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The boxes of the planned stage: the placed graph's inputs and parameters, then one for each step.
 *
 * <p>Edges are those of the placed graph, between the steps that cover their ends. The steps of one
 * node, such as a reorder and its convolution, form a chain in the order in which they run.
 */
final class StepBoxes {
  private final List<PageBox> placed;
  private final NodeNames names;
  private final Map<String, Integer> nodesByValue = new HashMap<>();
  private final List<PageBox> boxes = new ArrayList<>();

  /** For a node of the placed stage, the latest box so far that writes its value. */
  private final Map<Integer, Integer> writers = new HashMap<>();

  /** For a value, the index of the last step that covers it. */
  private final Map<String, Integer> lastSteps = new HashMap<>();

  private StepBoxes(List<PageBox> placed, NodeNames names) {
    this.placed = placed;
    this.names = names;
    for (int node = 0; node < placed.size(); node++) {
      nodesByValue.put(placed.get(node).value(), node);
      if (!placed.get(node).isComputed()) {
        writers.put(node, boxes.size());
        boxes.add(placed.get(node));
      }
    }
  }

  /** Takes the time of each step in {@code millis}, or none at all. */
  static List<PageBox> of(
      List<PageBox> placed, NodeNames names, List<PlanStep> steps, List<Double> millis) {
    StepBoxes plan = new StepBoxes(placed, names);
    for (int i = 0; i < steps.size(); i++) {
      for (String value : steps.get(i).nodes()) {
        plan.lastSteps.put(value, i);
      }
    }
    double total = millis.stream().mapToDouble(Double::doubleValue).sum();
    for (int i = 0; i < steps.size(); i++) {
      Time time =
          millis.isEmpty() ? null : new Time(millis.get(i), total == 0 ? 0 : millis.get(i) / total);
      plan.add(i, steps.get(i), time);
    }
    return plan.boxes;
  }

  private void add(int index, PlanStep step, @Nullable Time time) {
    List<Integer> nodes =
        step.nodes().stream().map(nodesByValue::get).filter(Objects::nonNull).toList();
    List<Integer> work =
        nodes.stream().filter(node -> placed.get(node).work() && !placed.get(node).once()).toList();
    // A step that covers only views is the copy that stores them.
    List<Integer> written = work.isEmpty() ? nodes : work;
    List<PageBox> covered = nodes.stream().map(placed::get).toList();
    boolean output =
        covered.stream()
            .anyMatch(node -> node.output() && Objects.equals(lastSteps.get(node.value()), index));
    PageBox box =
        new PageBox(
            "step " + (index + 1),
            "",
            values(Lists.concat(nodes, written)),
            Lists.concat(List.of(step.kind()), step.postOps()),
            step.result(),
            "",
            /* work= */ true,
            /* once= */ false,
            output,
            "",
            operands(written),
            covered.stream().flatMap(node -> node.sources().stream()).distinct().toList(),
            Face.of(step, index + 1, written.stream().map(placed::get).toList(), output),
            new StepDetails(
                step.implementation(),
                nodes,
                step.reasons().stream().map(this::reason).toList(),
                step.slowFallback(),
                time));
    written.forEach(node -> writers.put(node, boxes.size()));
    boxes.add(box);
  }

  /** Returns the values of these nodes from last to first, which puts the step's result first. */
  private List<String> values(List<Integer> nodes) {
    return IntStream.range(0, nodes.size())
        .mapToObj(i -> placed.get(nodes.get(nodes.size() - 1 - i)))
        .flatMap(node -> node.values().stream())
        .distinct()
        .toList();
  }

  /** Walks up from a step's nodes, through all that no step has written, to the boxes it reads. */
  private List<BoxOperand> operands(List<Integer> nodes) {
    List<BoxOperand> operands = new ArrayList<>();
    Set<Integer> seen = new HashSet<>(nodes);
    Deque<Integer> pending = new ArrayDeque<>(nodes);
    while (!pending.isEmpty()) {
      int node = pending.remove();
      Integer writer = writers.get(node);
      if (writer != null) {
        operands.add(new BoxOperand(boxes.get(writer).value(), boxes.get(writer).type(), writer));
      } else {
        placed.get(node).reads().stream().filter(seen::add).forEach(pending::add);
      }
    }
    return operands.stream().distinct().toList();
  }

  /** The planner writes each reason as {@code topic: text}. */
  private StepReason reason(String text) {
    String[] parts = text.split(": ", 2);
    return new StepReason(parts[0], names.reword(parts[parts.length - 1]));
  }
}
