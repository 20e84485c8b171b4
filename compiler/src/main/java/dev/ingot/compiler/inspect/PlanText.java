package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.joining;

import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.ir.type.Names;
import dev.ingot.runtime.PlanStep;
import java.util.ArrayList;
import java.util.List;

/**
 * The planned stage as text. Steps have no numbers, so that a new one is a small diff in a golden
 * file, and values have the names that the placed stage's text gives them.
 */
final class PlanText {
  private PlanText() {}

  static String render(String graphName, PlannedStage plan) {
    String inputs =
        plan.inputs().entrySet().stream()
            .map(input -> Names.print(input.getKey()) + ": " + input.getValue())
            .collect(joining(", "));
    return plan.steps().stream()
        .flatMap(step -> lines(step).stream())
        .map(line -> "  " + line + "\n")
        .collect(
            joining(
                "",
                "plan %s(%s) for %s {\n".formatted(Names.print(graphName), inputs, plan.machine()),
                "}\n"));
  }

  /** Returns a line for the step, and indented ones for its nodes and for each reason. */
  static List<String> lines(PlanStep step) {
    List<String> lines = new ArrayList<>();
    lines.add("%s by %s -> %s".formatted(work(step), step.implementation(), step.result()));
    if (!step.nodes().isEmpty()) {
      lines.add(step.nodes().stream().map(Names::print).collect(joining(", ", "  nodes: ", "")));
    }
    step.reasons().forEach(reason -> lines.add("  " + reason.replaceAll("\\R", " ")));
    return lines;
  }

  /** Returns what a step computes, as in {@code conv |> sum |> relu}. */
  static String work(PlanStep step) {
    return step.kind() + step.postOps().stream().map(op -> " |> " + op).collect(joining());
  }
}
