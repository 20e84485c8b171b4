package dev.ingot.compiler.inspect;

import static java.util.stream.Collectors.joining;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.Syntax;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** What became of one node at each stage, and why. */
final class Story {
  private static final int NODES_HINTED = 5;

  private final Inspection inspection;
  private final String name;

  /** The nodes of the user's model that the name stands for. */
  private final List<Source> subjects;

  Story(Inspection inspection, String name) {
    this.inspection = inspection;
    this.name = name;
    List<Source> all =
        Stream.concat(
                nodes(inspection.graphs().values().iterator().next())
                    .flatMap(node -> node.origin().sources().stream()),
                inspection.folded().stream())
            .distinct()
            .toList();
    List<Source> named = all.stream().filter(source -> source.isNamed(name)).toList();
    this.subjects =
        named.isEmpty()
            ? madeByRewrite().stream()
                .flatMap(node -> node.origin().sources().stream())
                .distinct()
                .toList()
            : named;
    if (subjects.isEmpty() && madeByRewrite().isEmpty()) {
      throw new IngotException("no node or value is named " + name + hint(name, all));
    }
  }

  /** People ask by op as often as by name. */
  private static String hint(String name, List<Source> all) {
    List<String> ofOp =
        all.stream()
            .filter(source -> source.op().equalsIgnoreCase(name))
            .map(Source::node)
            .distinct()
            .toList();
    if (ofOp.isEmpty()) {
      return Syntax.suggest(
          name, all.stream().flatMap(source -> Stream.of(source.node(), source.value())).toList());
    }
    return ofOp.stream()
        .limit(NODES_HINTED)
        .collect(
            joining(
                ", ",
                "; the nodes of that op are ",
                ofOp.size() > NODES_HINTED ? " and more" : ""));
  }

  String tell() {
    StringBuilder story = new StringBuilder();
    subjects.forEach(
        source ->
            story.append("%s: %s `%s`\n".formatted(source.place(), source.op(), source.node())));
    List<Remark> remarks = remarks();
    List<String> before = List.of();
    for (var entry : inspection.graphs().entrySet()) {
      Stage stage = entry.getKey();
      List<String> lines = new ArrayList<>();
      remarks.stream()
          .filter(remark -> remark.stage() == stage)
          .map(Story::describe)
          .forEach(lines::add);
      List<String> now = covering(entry.getValue()).stream().map(Story::describe).toList();
      if (!now.equals(before)) {
        lines.addAll(now);
      }
      before = now;
      if (!lines.isEmpty()) {
        story.append(stage).append(":\n");
        lines.forEach(line -> story.append("  ").append(line).append('\n'));
      }
    }
    List<PlanStep> steps = steps();
    if (!steps.isEmpty()) {
      story.append(
          "%s for %s:\n"
              .formatted(Stage.PLANNED, inspection.plannedStage().orElseThrow().machine()));
      steps.stream()
          .flatMap(step -> PlanText.lines(step).stream())
          .forEach(line -> story.append("  ").append(line).append('\n'));
    }
    return story.append(ending()).append('\n').toString();
  }

  List<Remark> remarks() {
    return inspection.remarks().stream().filter(remark -> concerns(remark.origin())).toList();
  }

  List<Node> kernels() {
    return covering(inspection.graph()).stream().filter(Node::isWork).toList();
  }

  /** Returns no steps unless the inspection has been planned. */
  List<PlanStep> steps() {
    return inspection
        .plannedStage()
        .map(plan -> plan.stepsOf(covering(inspection.graph())))
        .orElse(List.of());
  }

  private String ending() {
    List<Node> last = covering(inspection.graph());
    List<Node> kernels = kernels();
    if (!kernels.isEmpty()) {
      return kernels.stream().map(this::describeKernel).collect(joining("\n"));
    }
    if (!Collections.disjoint(subjects, inspection.folded())) {
      return "It never runs: it is arithmetic on shapes or constants, done at import, or no output needs it.";
    }
    return last.isEmpty()
        ? "It never runs: nothing of it is left."
        : "It takes no kernel: it is an input, a constant or a view.";
  }

  private String describeKernel(Node kernel) {
    List<Source> others =
        kernel.origin().sources().stream().filter(source -> !subjects.contains(source)).toList();
    return "It runs on %s in the %s kernel `%s`, %s."
        .formatted(
            kernel.site().deviceOrHost(),
            new Kernel(kernel).op(),
            kernel.label(),
            others.isEmpty()
                ? "alone"
                : others.stream()
                    .map(source -> "`" + source.node() + "`")
                    .collect(joining(", ", "with ", "")));
  }

  private static String describe(Remark remark) {
    String number = remark.number() > 0 ? " #" + remark.number() : "";
    return "%s%s %s (%s): %s"
        .formatted(remark.outcome(), number, remark.rule(), remark.place(), remark.reason());
  }

  private static String describe(Node node) {
    if (node.computation().isPresent() || !node.operands().isEmpty()) {
      return Printer.statement(node);
    }
    String kind =
        node.definition() instanceof Definition.Input
            ? "input"
            : node.isConstant() ? "constant" : "parameter";
    return kind + " " + node + ": " + node.type();
  }

  private List<Node> covering(Graph graph) {
    return nodes(graph)
        .filter(node -> concerns(node.origin()) || node.name().equals(name))
        .toList();
  }

  private List<Node> madeByRewrite() {
    return inspection.graphs().values().stream()
        .flatMap(graph -> graph.nodeAnywhere(name).stream())
        .limit(1)
        .toList();
  }

  private boolean concerns(Origin origin) {
    return !Collections.disjoint(origin.sources(), subjects);
  }

  private static Stream<Node> nodes(Graph graph) {
    return graph.allNodes().stream().filter(node -> !node.isLiteral());
  }
}
