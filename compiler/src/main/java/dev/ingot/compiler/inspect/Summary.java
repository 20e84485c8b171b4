package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import dev.ingot.ir.Stage;
import dev.ingot.patterns.Remark;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The few lines with which a compilation ends. */
final class Summary {
  private static final int MISSES_SHOWN = 3;

  private Summary() {}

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

    Map<String, String> misses = new LinkedHashMap<>();
    inspection.remarks().stream()
        .filter(
            remark -> remark.outcome() == Remark.Outcome.REJECTED && remark.stage() == Stage.FUSED)
        .forEach(remark -> misses.putIfAbsent(remark.node(), remark.reason()));
    text.append("misses:  ")
        .append(
            misses.isEmpty()
                ? "none"
                : misses.size() + " (`ingot inspect MODEL --why NODE` explains any node)")
        .append('\n');
    misses.values().stream()
        .limit(MISSES_SHOWN)
        .forEach(reason -> text.append("  ").append(reason).append('\n'));
    if (misses.size() > MISSES_SHOWN) {
      text.append("  and ").append(misses.size() - MISSES_SHOWN).append(" more\n");
    }
    return text.toString();
  }
}
