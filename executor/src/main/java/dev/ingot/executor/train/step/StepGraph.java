package dev.ingot.executor.train.step;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.Setting;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.feed.Field;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.ir.autodiff.Gradients;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.table.DataNorm;
import dev.ingot.tensor.ElementType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * One step of training as an ordinary graph. It takes a batch and the trained parameters, which
 * other threads change between calls. It gives their gradients and two means, and pushes to tables.
 */
public final class StepGraph {

  private final Graph graph;
  private final FlatParameters layout;
  private final List<Node> fed;
  private final Map<String, String> gradients;
  private final String loss;
  private final String inspected;
  private final Optional<PaddingMask> mask;
  private final Optional<SupervisedLoss> supervision;
  private final Optional<Double> dataNormEpsilon;

  public StepGraph(
      JobFile job, TrainSettings settings, JobGraph program, Consumer<String> notices) {
    Objective objective = Objective.of(job, settings, program);
    Graph forward = program.graph().copy();
    Node stated = forward.node(objective.loss()).orElseThrow();
    supervision = SupervisedLoss.of(stated);
    mask = PaddingMask.addTo(forward, stated);
    Node minimised =
        mask.flatMap(padding -> padding.masked(forward, stated))
            .map(masked -> forward.add(forward.freshName(stated.name() + ".masked"), masked))
            .orElse(stated);
    Gradients backward =
        Gradients.of(forward, minimised.name(), objective.wanted(), objective.clicks());
    gradients = backward.outputs();
    checkTrained(gradients.keySet(), objective.loss(), settings, program, notices);
    Graph whole = backward.graph();
    layout =
        new FlatParameters(
            gradients.keySet().stream()
                .map(name -> whole.node(name).orElseThrow())
                .filter(node -> node.definition() instanceof Definition.Parameter)
                .toList());
    dataNormEpsilon = dataNormEpsilon(settings, layout, notices);
    loss = addMean(whole, objective.loss());
    inspected =
        job.inspected()
            .map(program::value)
            .map(Node::name)
            .filter(name -> !name.equals(objective.loss()))
            .map(name -> addMean(whole, name))
            .orElse(loss);
    graph = lift(whole, Set.copyOf(layout.parameters()), program.graph());
    fed =
        graph.inputs().stream()
            .filter(input -> program.graph().node(input.name()).isPresent())
            .filter(input -> !gradients.containsKey(input.name()))
            .toList();
  }

  public Graph graph() {
    return graph;
  }

  /** Returns the part of the step that computes the two means, and what the loss compares. */
  public Graph forward() {
    Stream<String> compared =
        supervision.stream().flatMap(op -> Stream.of(op.prediction().name(), op.truth().name()));
    return Pruning.to(
        graph,
        Stream.concat(Stream.of(loss, inspected), compared)
            .distinct()
            .map(name -> graph.node(name).orElseThrow())
            .filter(node -> !graph.inputs().contains(node))
            .toList());
  }

  public Optional<SupervisedLoss> supervision() {
    return supervision;
  }

  /** Returns, for each table that the step reads, the inputs that have its keys. */
  public Map<String, List<String>> keyInputs() {
    Map<String, List<Node>> keys =
        graph.nodes().stream()
            .filter(node -> node.is(Indexing.EMBEDDING_BAG) || node.is(Indexing.EMBEDDING_BAG_PUSH))
            .collect(
                Collectors.groupingBy(
                    bag -> bag.operand(0).name(),
                    Collectors.mapping(bag -> bag.operand(1), Collectors.toList())));
    Map<String, List<String>> inputs = new HashMap<>();
    keys.forEach(
        (table, values) ->
            inputs.put(table, Pruning.inputs(graph, values).stream().map(Node::name).toList()));
    return inputs;
  }

  /** Applies {@code scale_datanorm} to a batch's gradients, if the job sets it. */
  public void scaleStatistics(float[] flatGradients, int examples) {
    if (dataNormEpsilon.isPresent()) {
      DataNorm.scale(layout.parts(), dataNormEpsilon.get(), flatGradients, examples);
    }
  }

  public FlatParameters layout() {
    return layout;
  }

  /** Returns the inputs that the data fills. */
  public List<Node> fed() {
    return fed;
  }

  /** Returns those inputs, as an example fills them. */
  public List<Field> fields() {
    return fed.stream().map(Field::of).toList();
  }

  /** Returns the mask, under which gradients are those of a mean that counts zeros for padding. */
  public Optional<PaddingMask> mask() {
    return mask;
  }

  /** Names the output that is a parameter's gradient. */
  public String gradientOf(String parameter) {
    return Objects.requireNonNull(gradients.get(parameter));
  }

  /** Names the output that is the mean of the loss. */
  public String loss() {
    return loss;
  }

  /** Names the output that is the mean of the inspected value, or else of the loss. */
  public String inspected() {
    return inspected;
  }

  private static Optional<Double> dataNormEpsilon(
      TrainSettings settings, FlatParameters layout, Consumer<String> notices) {
    if (settings.dataNormEpsilon().isPresent()
        && layout.names().stream().noneMatch(DataNorm::isStatistic)) {
      notices.accept(
          settings.dataNormEpsilon().get().place()
              + ": scale_datanorm has no effect, as no trained parameter is named *.batch_size, *.batch_sum or *.batch_square_sum");
    }
    return settings.dataNormEpsilon().map(Setting::value);
  }

  /** Refuses a parameter that is named and has no gradient, and tells of one that is not named. */
  private static void checkTrained(
      Set<String> trained,
      String loss,
      TrainSettings settings,
      JobGraph program,
      Consumer<String> notices) {
    for (Setting<String> name : settings.parameters()) {
      if (!trained.contains(name.value())) {
        throw name.error(name.value() + " has no effect on " + loss + ", so it cannot be trained");
      }
    }
    if (trained.isEmpty()) {
      throw settings
          .loss()
          .error(
              "no parameter or table has an effect on " + loss + ", so there is nothing to train");
    }
    List<String> idle = program.weights().stream().filter(name -> !trained.contains(name)).toList();
    if (settings.parameters().isEmpty() && !idle.isEmpty()) {
      notices.accept(
          "not trained, for having no effect on %s or not being finite: %s"
              .formatted(loss, String.join(", ", idle)));
    }
  }

  /** Makes inputs of the trained parameters, and drops the outputs that the job's own graph has. */
  private static Graph lift(Graph whole, Set<Node> trained, Graph forward) {
    Graph lifted =
        whole.rebuild(
            (node, operands) ->
                trained.contains(node) ? Node.input(node.type()) : node.withOperands(operands));
    Set<String> dropped = forward.outputs().stream().map(Node::name).collect(Collectors.toSet());
    return Pruning.to(
        lifted,
        lifted.outputs().stream().filter(output -> !dropped.contains(output.name())).toList());
  }

  private String addMean(Graph graph, String name) {
    Node value = graph.node(name).orElseThrow();
    Node floats =
        value.type().element() == ElementType.F32
            ? value
            : Node.call(OpCall.of(Conversion.CAST).with(Attributes.TYPE, ElementType.F32), value);
    Node mean =
        graph.add(
            graph.freshName(name + ".mean"),
            mask.flatMap(padding -> padding.mean(graph, floats))
                .orElseGet(() -> Gradients.mean(floats)));
    graph.addOutput(mean);
    return mean.name();
  }
}
