package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Movement;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.PlanStep;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The few lines with which a compilation ends. */
final class CompileSummary {
  private static final int LINES_SHOWN = 3;

  /** Scalar code takes tens of microseconds for so many bytes, as long as a fast layer does. */
  private static final long LARGE_BYTES = 256 << 10;

  private static final String FALLBACK = "fallback: ";

  private CompileSummary() {}

  static String of(Inspection inspection) {
    List<Kernel> kernels = inspection.kernels();
    int postOps = kernels.stream().mapToInt(kernel -> kernel.postOps().size()).sum();
    String kinds =
        kernels.stream()
            .collect(groupingBy(Kernel::op, TreeMap::new, counting()))
            .entrySet()
            .stream()
            .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
            .map(kind -> kind.getValue() + " " + kind.getKey())
            .collect(joining(", "));
    StringBuilder text = new StringBuilder();
    text.append(
        "nodes:   %d before, %d after\n".formatted(inspection.sourceNodes(), kernels.size()));
    text.append(
        "kernels: %s, with %d post-op%s\n"
            .formatted(kinds.isEmpty() ? "none" : kinds, postOps, postOps == 1 ? "" : "s"));

    List<String> misses = misses(inspection);
    text.append("misses:  ")
        .append(
            misses.isEmpty()
                ? "none"
                : misses.size() + " (`ingot inspect MODEL --why NODE` explains any node)")
        .append('\n');
    appendFirst(misses, text);

    List<String> slow = slowFallbacks(inspection);
    if (!slow.isEmpty()) {
      text.append(
          "warning: %d slow fallback%s on large tensors (`ingot inspect MODEL --stage planned` has all steps)\n"
              .formatted(slow.size(), slow.size() == 1 ? "" : "s"));
      appendFirst(slow, text);
    }
    return text.toString();
  }

  /** Returns a reason for each node at which a missed fusion costs a pass over memory. */
  private static List<String> misses(Inspection inspection) {
    Map<String, String> misses = new LinkedHashMap<>();
    inspection.remarks().stream()
        .filter(
            remark -> remark.outcome() == Remark.Outcome.REJECTED && remark.stage() == Stage.FUSED)
        .forEach(remark -> misses.putIfAbsent(remark.node(), remark.reason()));
    if (!misses.isEmpty()) {
      Set<String> copied = copiedForLayout(inspection);
      inspection.graph(Stage.FUSED).allNodes().stream()
          .filter(node -> onlyChangesStrides(node) && !copied.contains(node.name()))
          .forEach(node -> misses.remove(node.label()));
    }
    return List.copyOf(misses.values());
  }

  private static boolean onlyChangesStrides(Node node) {
    return node.plainCall().filter(call -> call.op() instanceof Movement).isPresent();
  }

  /** Returns the nodes of the steps that do nothing but change a layout. Only a plan has those. */
  private static Set<String> copiedForLayout(Inspection inspection) {
    return steps(inspection)
        .filter(step -> Set.of("copy", "reorder").contains(step.kind()) && step.postOps().isEmpty())
        .filter(step -> step.reasons().stream().noneMatch(reason -> reason.startsWith("concat: ")))
        .flatMap(step -> step.nodes().stream())
        .collect(toSet());
  }

  /** Returns a line for each, the largest first. */
  private static List<String> slowFallbacks(Inspection inspection) {
    return steps(inspection)
        .filter(step -> step.slowFallback() && step.bytes() >= LARGE_BYTES)
        .sorted(Comparator.comparingLong(PlanStep::bytes).reversed())
        .map(
            step ->
                "`%s` (%s, %d KiB): %s"
                    .formatted(
                        step.node(),
                        step.kind(),
                        step.bytes() >> 10,
                        step.reasons().stream()
                            .filter(reason -> reason.startsWith(FALLBACK))
                            .map(reason -> reason.substring(FALLBACK.length()))
                            .collect(joining("; "))))
        .toList();
  }

  private static Stream<PlanStep> steps(Inspection inspection) {
    return inspection.plannedStage().stream().flatMap(plan -> plan.steps().stream());
  }

  private static void appendFirst(List<String> lines, StringBuilder text) {
    lines.stream().limit(LINES_SHOWN).forEach(line -> text.append("  ").append(line).append('\n'));
    if (lines.size() > LINES_SHOWN) {
      text.append("  and ").append(lines.size() - LINES_SHOWN).append(" more\n");
    }
  }
}
