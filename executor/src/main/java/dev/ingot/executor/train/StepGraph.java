package dev.ingot.executor.train;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TableBlock;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Gradients;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Conversion;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One step of training as an ordinary graph. It takes a batch and the trained parameters, which
 * other threads change between calls. It gives their gradients and two means, and pushes to tables.
 */
final class StepGraph {
  private final Graph graph;
  private final FlatParameters layout;
  private final List<Node> fed;
  private final Map<String, String> gradients;
  private final String loss;
  private final String inspected;

  StepGraph(JobFile job, TrainSettings settings, JobGraph program, Consumer<String> notices) {
    String objective = program.value(settings.loss()).name();
    List<String> named =
        settings.parameters().stream().map(name -> trainable(program, name)).toList();
    List<String> wanted =
        named.isEmpty()
            ? program.weights().stream()
                .filter(name -> isFinite(program.graph().node(name).orElseThrow()))
                .toList()
            : named;
    Gradients backward = Gradients.of(program.graph(), objective, wanted, clicks(job, program));
    gradients = backward.outputs();
    for (Setting<String> name : settings.parameters()) {
      if (!gradients.containsKey(name.value())) {
        throw name.error(
            name.value() + " has no effect on " + objective + ", so it cannot be trained");
      }
    }
    if (gradients.isEmpty()) {
      throw settings
          .loss()
          .error(
              "no parameter or table has an effect on "
                  + objective
                  + ", so there is nothing to train");
    }
    List<String> idle =
        named.isEmpty()
            ? program.weights().stream().filter(name -> !gradients.containsKey(name)).toList()
            : List.of();
    if (!idle.isEmpty()) {
      notices.accept(
          "not trained, for having no effect on %s or not being finite: %s"
              .formatted(objective, String.join(", ", idle)));
    }
    Graph whole = backward.graph();
    layout =
        new FlatParameters(
            gradients.keySet().stream()
                .map(name -> whole.node(name).orElseThrow())
                .filter(node -> node.definition() instanceof Definition.Parameter)
                .toList());
    loss = addMean(whole, objective);
    inspected =
        job.inspected()
            .map(program::value)
            .map(Node::name)
            .filter(name -> !name.equals(objective))
            .map(name -> addMean(whole, name))
            .orElse(loss);
    Set<Node> trained = Set.copyOf(layout.parameters());
    Graph lifted =
        whole.rebuild(
            (node, operands) ->
                trained.contains(node) ? Node.input(node.type()) : node.withOperands(operands));
    Set<String> forward =
        program.graph().outputs().stream().map(Node::name).collect(Collectors.toSet());
    graph =
        Pruning.to(
            lifted,
            lifted.outputs().stream().filter(output -> !forward.contains(output.name())).toList());
    fed = graph.inputs().stream().filter(input -> !gradients.containsKey(input.name())).toList();
  }

  Graph graph() {
    return graph;
  }

  FlatParameters layout() {
    return layout;
  }

  /** Returns the inputs that the data fills. */
  List<Node> fed() {
    return fed;
  }

  /** Names the output that is a parameter's gradient. */
  String gradientOf(String parameter) {
    return Objects.requireNonNull(gradients.get(parameter));
  }

  /** Names the output that is the mean of the loss. */
  String loss() {
    return loss;
  }

  /** Names the output that is the mean of the inspected value, or else of the loss. */
  String inspected() {
    return inspected;
  }

  private static String trainable(JobGraph program, Setting<String> name) {
    Node node = program.value(name);
    if (!(node.definition() instanceof Definition.Parameter
        || node.definition() instanceof Definition.Table)) {
      throw name.error(name.value() + " is neither a parameter nor a table");
    }
    if (!isFinite(node)) {
      throw name.error(name.value() + " is not finite, so it cannot be trained");
    }
    return node.name();
  }

  /** A mask of infinities is a parameter too, but no weight. */
  private static boolean isFinite(Node node) {
    if (node.definition() instanceof Definition.Table) {
      return true;
    }
    Tensor value = node.load();
    return IntStream.range(0, value.elementCount())
        .allMatch(i -> Double.isFinite(value.getDouble(i)));
  }

  private static Map<String, String> clicks(JobFile job, JobGraph program) {
    Map<String, String> clicks = new HashMap<>();
    for (TableBlock table : job.tables()) {
      if (!(program.value(table.name()).definition() instanceof Definition.Table)) {
        throw table.name().error(table.name().value() + " is no table");
      }
      table.click().ifPresent(click -> clicks.put(table.name().value(), click(program, click)));
    }
    return clicks;
  }

  private static String click(JobGraph program, Setting<String> name) {
    Node click = program.value(name);
    if (!Gradients.isClick(click)) {
      throw name.error(
          click + " is " + click.type() + ", but a click is one float for each example");
    }
    return click.name();
  }

  private static String addMean(Graph graph, String name) {
    Node value = graph.node(name).orElseThrow();
    Node floats =
        value.type().element() == ElementType.F32
            ? value
            : Node.call(Call.of(Conversion.CAST).with(Attributes.TYPE, ElementType.F32), value);
    Node mean = graph.add(graph.freshName(name + ".mean"), Gradients.mean(floats));
    graph.addOutput(mean);
    return mean.name();
  }
}
