package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.partitioningBy;

import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * A graph in Graphviz's language, without its constants. Names appear only inside escaped labels.
 */
final class DotReport {
  private static final Pattern EDGE = Pattern.compile(" +n\\d+ -> n\\d+;");

  private DotReport() {}

  static String render(Inspection inspection) {
    Graph graph = inspection.graph();
    StringBuilder dot = new StringBuilder("digraph ingot {\n");
    dot.append("  label=")
        .append(label(List.of(graph.name() + " (" + inspection.lastStage() + ")")))
        .append(";\n");
    dot.append("  node [shape=box, fontname=\"monospace\"];\n");
    draw(inspection, graph, new HashMap<>(), dot);
    return dot.append("}\n").toString();
  }

  private static void draw(
      Inspection inspection, Graph graph, Map<Node, String> ids, StringBuilder dot) {
    for (Node node : graph.nodes()) {
      if (ids.containsKey(node) || (node.isConstant() && !graph.isOutput(node))) {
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
      node.subgraphs().forEach(subgraph -> drawCluster(inspection, node, subgraph, ids, dot));
    }
  }

  /** A subgraph is a cluster, whose nodes read the values that it captures directly. */
  private static void drawCluster(
      Inspection inspection, Node owner, Graph subgraph, Map<Node, String> ids, StringBuilder dot) {
    Control control = owner.control().orElseThrow();
    List<Node> captured = control.captured(subgraph, owner.operands());
    for (int i = 0; i < captured.size(); i++) {
      if (ids.containsKey(captured.get(i))) {
        ids.put(control.standIns(subgraph).get(i), ids.get(captured.get(i)));
      }
    }
    StringBuilder inner = new StringBuilder();
    draw(inspection, subgraph, ids, inner);
    // Graphviz would pull an outer node into the cluster in which an edge names it.
    Map<Boolean, List<String>> lines =
        inner.toString().lines().collect(partitioningBy(line -> EDGE.matcher(line).matches()));
    dot.append(
        "  subgraph cluster_%s_%d {\n"
            .formatted(ids.get(owner), control.subgraphs().indexOf(subgraph)));
    dot.append("    label=").append(label(List.of(subgraph.name()))).append(";\n");
    lines
        .getOrDefault(false, List.of())
        .forEach(line -> dot.append("  ").append(line).append('\n'));
    dot.append("  }\n");
    lines.getOrDefault(true, List.of()).forEach(line -> dot.append(line).append('\n'));
  }

  private static List<String> lines(Node node) {
    List<String> lines = new ArrayList<>(List.of(node.label()));
    if (node.computation().isPresent() || node.isWork()) {
      lines.add(new Kernel(node).toString());
    }
    if (node.control().isEmpty()) {
      lines.add(node.type() + node.site().device().map(device -> " @" + device).orElse(""));
    }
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
