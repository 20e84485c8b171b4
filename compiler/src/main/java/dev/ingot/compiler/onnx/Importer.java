package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.Walk;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Builds one graph from the steps of a model. */
final class Importer {
  private final Path file;
  private final Block body;
  private final Graph graph;
  private final Emitter ir = new Emitter();
  private final Map<String, TensorProto> initializers = new HashMap<>();
  private final Set<String> outputs;

  /** Several names share a node where an operator changes nothing. */
  private final Map<String, Node> values = new HashMap<>();

  /** Every step met so far, imported or not, with the sources that its results were given. */
  private final List<List<Source>> sources = new ArrayList<>();

  Importer(Path file, String graphName, List<TensorProto> initializers, Block body) {
    this.file = file;
    this.body = body;
    this.graph = new Graph(graphName);
    this.outputs = Set.copyOf(body.outputs());
    initializers.forEach(tensor -> this.initializers.put(tensor.name(), tensor));
  }

  Imported run(Map<String, Node> inputs) {
    graph.reserveNames(initializers.keySet());
    graph.reserveNames(inputs.keySet());
    body.allSteps().forEach(step -> graph.reserveNames(step.outputs()));
    inputs.forEach((name, node) -> define(name, name, node, Origin.NONE));
    importBlock(body);
    for (String output : body.outputs()) {
      graph.addOutput(value(output));
    }
    graph.removeUnused();

    Set<Source> kept =
        graph.nodes().stream()
            .flatMap(node -> node.origin().sources().stream())
            .collect(Collectors.toSet());
    List<Source> folded =
        sources.stream()
            .filter(results -> results.stream().noneMatch(kept::contains))
            .map(results -> results.get(0))
            .toList();
    long count =
        sources.stream().filter(results -> !results.get(0).op().equals("Constant")).count();
    List<String> notices = ir.notices().stream().map(notice -> file + ": " + notice).toList();
    return new Imported(graph, notices, folded, (int) count);
  }

  private void importBlock(Block block) {
    for (Step step : block.steps()) {
      sources.add(sourcesOf(step));
      List<Optional<Node>> inputs =
          step.inputs().stream()
              .map(name -> name.isEmpty() ? Optional.<Node>empty() : Optional.of(value(name)))
              .toList();
      Use use = new Use(step, inputs, ir);
      defineResults(
          step, step.op().equals(Operators.IF) ? takeBranch(step, use) : lower(step, use));
    }
    block.unused().forEach(step -> sources.add(sourcesOf(step)));
  }

  private List<Node> lower(Step step, Use use) {
    return Place.within(
        step.place(),
        () -> {
          Operator operator = Operators.of(step);
          use.checkAgainst(operator);
          return operator.lowering().lower(use, ir);
        });
  }

  private List<Node> takeBranch(Step step, Use use) {
    Block branch = Place.within(step.place(), () -> branchTaken(step, use));
    Operators.checkSupported(branch);
    importBlock(branch);
    return branch.outputs().stream().map(this::value).toList();
  }

  private static Block branchTaken(Step step, Use use) {
    String name = use.number(0) != 0 ? "then_branch" : "else_branch";
    return Optional.ofNullable(step.branches().get(name))
        .orElseThrow(() -> use.invalid("needs the attribute " + name));
  }

  private void defineResults(Step step, List<Node> results) {
    List<String> names = step.outputs();
    if (names.stream().skip(results.size()).anyMatch(name -> !name.isEmpty())) {
      throw new IngotException(
          "%s: %s gives %d outputs here, but %d are named"
              .formatted(step.place(), step.op(), results.size(), names.size()));
    }
    // A result that another is computed from goes first, or it would get a made-up name.
    Map<Node, Integer> order = new HashMap<>();
    Walk.ancestry(results, graph::contains).forEach(node -> order.put(node, order.size()));
    IntStream.range(0, names.size())
        .filter(i -> !names.get(i).isEmpty())
        .boxed()
        .sorted(Comparator.comparing(i -> order.getOrDefault(results.get(i), -1)))
        .forEachOrdered(
            i ->
                define(
                    names.get(i),
                    step.name(),
                    results.get(i),
                    Origin.of(source(step, names.get(i)))));
  }

  private void define(String name, String label, Node node, Origin origin) {
    boolean needsName = outputs.contains(name) || !(graph.contains(node) || node.isLiteral());
    Node named = needsName ? graph.add(name, label, node, Site.DEFAULT, origin) : node;
    ir.known().alias(named, node);
    values.put(name, named);
  }

  /** Finds a value. An initializer is loaded on first use, so an unused one may be of any type. */
  private Node value(String name) {
    TensorProto initializer = initializers.get(name);
    if (initializer != null && !values.containsKey(name)) {
      Node node = Place.within(Place.of("initializer", name), () -> ir.constant(initializer));
      define(name, name, node, Origin.NONE);
    }
    return Optional.ofNullable(values.get(name))
        .orElseThrow(() -> new IngotException("nothing defines " + Place.of("the value", name)));
  }

  private List<Source> sourcesOf(Step step) {
    List<String> names = step.outputs().isEmpty() ? List.of(step.name()) : step.outputs();
    return names.stream().map(name -> source(step, name)).toList();
  }

  private Source source(Step step, String value) {
    return new Source(step.name(), value, step.op(), file + ": " + step.place());
  }
}
