package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.joining;

import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A graph in Graphviz's language, without its constants. Names appear only inside escaped labels.
 */
final class DotReport {
  private DotReport() {}

  static String render(Inspection inspection) {
    Graph graph = inspection.graph();
    StringBuilder dot = new StringBuilder("digraph ingot {\n");
    dot.append("  label=")
        .append(label(List.of(graph.name() + " (" + inspection.lastStage() + ")")))
        .append(";\n");
    dot.append("  node [shape=box, fontname=\"monospace\"];\n");
    Map<Node, String> ids = new HashMap<>();
    for (Node node : graph.nodes()) {
      if (node.isConstant() && !graph.isOutput(node)) {
        continue;
      }
      String id = "n" + ids.size();
      ids.put(node, id);
      String shape = node.definition() instanceof Definition.Input ? ", shape=ellipse" : "";
      String style = graph.isOutput(node) ? ", peripheries=2" : "";
      dot.append(
          "  %s [label=%s%s%s];\n"
              .formatted(
                  id, label(Lists.concat(lines(node), steps(inspection, node))), shape, style));
      node.operands().stream()
          .filter(ids::containsKey)
          .forEach(operand -> dot.append("  %s -> %s;\n".formatted(ids.get(operand), id)));
    }
    return dot.append("}\n").toString();
  }

  private static List<String> lines(Node node) {
    List<String> lines = new ArrayList<>(List.of(node.label()));
    if (node.computation().isPresent()) {
      lines.add(new Kernel(node).toString());
    }
    lines.add(node.type() + node.site().device().map(device -> " @" + device).orElse(""));
    return lines;
  }

  private static List<String> steps(Inspection inspection, Node node) {
    return inspection.plannedStage().stream()
        .flatMap(plan -> plan.stepsOf(List.of(node)).stream())
        .map(step -> step.kind() + " by " + step.implementation())
        .toList();
  }

  /** Graphviz expands both backslash escapes and HTML entities in a label. */
  private static String label(List<String> lines) {
    return lines.stream()
        .map(
            line ->
                line.replace("\\", "\\\\")
                    .replace("\"", "\\\"")
                    .replace("&", "&amp;")
                    .replaceAll("\\p{Cc}", "\uFFFD"))
        .collect(joining("\\n", "\"", "\""));
  }
}
