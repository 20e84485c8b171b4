package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.ErrorLocation;
import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.model.OnnxNode;
import dev.ingot.compiler.onnx.model.RequireNodes;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.GraphChecks;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.graph.Walk;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.limit.Limits;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Builds one graph from the steps of a model. */
public final class Importer {

  private final Path file;
  private final OnnxGraph body;
  private final ModelAnalysis analysis;
  private final Graph graph;
  private final Emitter ir;
  private final Map<String, TensorProto> initializers = new HashMap<>();
  private final Set<String> outputs;
  private final Map<String, ElementType> outputTypes = new HashMap<>();

  /** The outputs that are 16-bit floats, as they leave the model. */
  private final Map<String, Node> narrowed = new HashMap<>();

  /** Several names share a node where an operator changes nothing. */
  private final Map<String, OnnxValue> values = new HashMap<>();

  /** Every step met so far, imported or not, with the sources that its results were given. */
  private final Set<List<Source>> sources = new LinkedHashSet<>();

  /** The names that subgraphs have taken. */
  private final Set<String> enclosed = new HashSet<>();

  /** What the {@link RequireNodes} of the graphs that are being imported state. */
  private final List<Requirement> checks = new ArrayList<>();

  private int unrolled;

  public Importer(
      Path file,
      String graphName,
      List<TensorProto> initializers,
      OnnxGraph body,
      ModelAnalysis analysis,
      Emitter ir) {
    this.ir = ir;
    this.analysis = analysis;
    this.file = file;
    this.body = body;
    this.graph = new Graph(graphName);
    this.outputs = Set.copyOf(body.outputs());
    initializers.forEach(tensor -> this.initializers.put(tensor.name(), tensor));
  }

  public Imported run(Map<String, Node> inputs, Map<String, ElementType> declaredOutputs) {
    outputTypes.putAll(declaredOutputs);
    graph.reserveNames(initializers.keySet());
    graph.reserveNames(inputs.keySet());
    body.allSteps().forEach(step -> graph.reserveNames(step.outputs()));
    inputs.values().forEach(input -> ir.symbols().reserve(input.type()));
    inputs.forEach((name, node) -> define(name, name, new OnnxValue.Single(node), Origin.NONE));
    importMain();
    for (String output : body.outputs()) {
      if (!(value(output) instanceof OnnxValue.Single single)) {
        throw new UnsupportedException(
            ErrorLocation.of("output", output) + ": a sequence is not supported");
      }
      graph.addOutput(narrowed.getOrDefault(output, single.node()));
    }
    graph.removeUnused();
    GraphChecks.addMissing(graph, checks);

    Set<Source> kept =
        graph.allNodes().stream()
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

  /** Goes on after a step that is not supported, with all that do not depend on it. */
  private void importMain() {
    UnsupportedFeatures unsupported = analysis.unsupported();
    Set<String> lost = new HashSet<>();
    for (OnnxNode step : body.steps()) {
      if (step.reads().stream().anyMatch(lost::contains)
          || !unsupported.attempt(() -> importStep(step), List.of(step))) {
        lost.addAll(step.outputs());
      }
    }
    unsupported.throwIfAny();
    body.unused().forEach(step -> sources.add(sourcesOf(step)));
  }

  private void importBlock(OnnxGraph block) {
    block.steps().forEach(this::importStep);
    block.unused().forEach(step -> sources.add(sourcesOf(step)));
  }

  private void importStep(OnnxNode step) {
    sources.add(sourcesOf(step));
    List<Optional<OnnxValue>> inputs =
        step.inputs().stream()
            .map(name -> Optional.of(name).filter(given -> !given.isEmpty()).map(this::value))
            .toList();
    defineResults(step, ErrorLocation.within(step.place(), () -> lower(step, inputs)));
    RequireNodes.relation(step).ifPresent(relation -> noteCheck(step, relation));
  }

  private void noteCheck(OnnxNode step, Requirement.Relation relation) {
    List<Dim> sizes = step.inputs().stream().flatMap(name -> size(name).stream()).toList();
    if (sizes.size() == 2 && !sizes.get(0).equals(sizes.get(1))) {
      checks.add(new Requirement(sizes.get(0), relation, sizes.get(1), RequireNodes.message(step)));
    }
  }

  /** Returns the one size that a value holds, if that follows from shapes alone. */
  private Optional<Dim> size(String name) {
    return value(name) instanceof OnnxValue.Single single
        ? ir.known()
            .elements(single.node())
            .filter(elements -> elements.size() == 1 && elements.get(0).isWhole())
            .map(elements -> elements.get(0).numerator())
            .filter(size -> !ir.known().dependsOnData(size))
        : Optional.empty();
  }

  /** Returns the checks so far, from whose end a subgraph takes its own. */
  List<Requirement> checks() {
    return checks;
  }

  private List<OnnxValue> lower(OnnxNode step, List<Optional<OnnxValue>> inputs) {
    Operator operator = analysis.operatorOf(step);
    NodeContext use =
        new NodeContext(step, inputs, ir.known(), new SubgraphImporter(this, graph, step));
    use.checkAgainst(operator);
    List<OnnxValue> results = operator.lowering().lower(use, ir);
    use.check(
        IntStream.range(results.size(), use.outputCount()).noneMatch(use::hasOutput),
        "has " + use.outputCount() + " outputs, but gives only " + results.size());
    return operator.casts() ? results : withHalfType(inputs, results);
  }

  /**
   * Gives the {@code f32} results of an operator the 16-bit type that the model means, if its first
   * float input has one. Only a later cast and the model's outputs depend on it.
   */
  private static List<OnnxValue> withHalfType(
      List<Optional<OnnxValue>> inputs, List<OnnxValue> results) {
    Optional<ElementType> half =
        inputs.stream()
            .flatMap(Optional::stream)
            .filter(OnnxValue.Single.class::isInstance)
            .map(input -> ((OnnxValue.Single) input).declared())
            .filter(ElementType::isFloat)
            .findFirst()
            .filter(ElementType::isHalf);
    if (half.isEmpty()) {
      return results;
    }
    return results.stream()
        .map(
            result ->
                result instanceof OnnxValue.Single single && single.declared() == ElementType.F32
                    ? new OnnxValue.Single(single.node(), half.get())
                    : result)
        .toList();
  }

  List<OnnxValue> importNested(OnnxGraph block, List<OnnxValue> arguments) {
    unrolled += 1 + block.steps().size() + block.unused().size();
    if (unrolled > Limits.ONNX_UNROLLED) {
      throw new UnsupportedException(
          "branches and loops that unroll to more than "
              + Limits.ONNX_UNROLLED
              + " nodes are not supported");
    }
    analysis.checkSupported(block);
    for (int i = 0; i < arguments.size(); i++) {
      values.put(block.inputs().get(i), arguments.get(i));
    }
    ir.sliceBounds().within(block.outputs(), () -> importBlock(block));
    return block.outputs().stream().map(this::value).toList();
  }

  /** Returns how many nodes and rounds all branches and loops have added up to. */
  long unrolled() {
    return unrolled;
  }

  public ModelAnalysis analysis() {
    return analysis;
  }

  void enclosed(Graph subgraph) {
    subgraph.nodes().forEach(node -> enclosed.add(node.name()));
  }

  /** Keeps later steps from using the symbols that left the graph with a subgraph's nodes. */
  void forgetEnclosedSymbols() {
    ir.computed().retain(graph.definedSymbols());
  }

  /** Each round of an unrolled loop defines its names again. */
  String unique(String name) {
    graph.reserveNames(List.of(name));
    return graph.node(name).isPresent() || enclosed.contains(name) ? graph.freshName(name) : name;
  }

  void addDefiners(OnnxNode step) {
    ir.symbols().takeDefiners().forEach(definer -> addFor(step, "size", definer));
  }

  /** Adds a node that a step needs besides its results. */
  Node addFor(OnnxNode step, String role, Node node) {
    Source source = sourcesOf(step).get(0);
    String name = graph.freshName(source.value() + "." + role);
    return graph.add(name, step.name(), node, Site.DEFAULT, Origin.of(source));
  }

  private void defineResults(OnnxNode step, List<OnnxValue> results) {
    addDefiners(step);
    Map<String, OnnxValue.Single> tensors = new LinkedHashMap<>();
    for (int i = 0; i < step.outputs().size(); i++) {
      String name = step.outputs().get(i);
      if (name.isEmpty()) {
        continue;
      }
      if (results.get(i) instanceof OnnxValue.Single single) {
        tensors.put(name, single);
      } else {
        values.put(name, results.get(i));
      }
    }
    // A result that another is computed from goes first, or it would get a made-up name.
    Map<Node, Integer> order = new HashMap<>();
    Walk.ancestry(tensors.values().stream().map(OnnxValue.Single::node).toList(), graph::contains)
        .forEach(node -> order.put(node, order.size()));
    tensors.entrySet().stream()
        .sorted(Comparator.comparing(result -> order.getOrDefault(result.getValue().node(), -1)))
        .forEachOrdered(
            result ->
                define(
                    result.getKey(),
                    step.name(),
                    result.getValue(),
                    Origin.of(source(step, result.getKey()))));
  }

  /** A 16-bit float is widened where it enters the model, and narrowed where it leaves. */
  private void define(String name, String label, OnnxValue.Single value, Origin origin) {
    Node node = value.node();
    ElementType leaving = outputTypes.getOrDefault(name, value.declared());
    boolean narrows =
        outputs.contains(name) && leaving.isHalf() && node.type().element() == ElementType.F32;
    Node named = node;
    if ((outputs.contains(name) && !narrows) || !(graph.contains(node) || node.isLiteral())) {
      named =
          graph.add(
              narrows ? graph.freshName(name) : unique(name), label, node, Site.DEFAULT, origin);
      ir.known().alias(named, node);
    }
    if (narrows) {
      narrowed.put(name, graph.add(name, label, ir.cast(named, leaving), Site.DEFAULT, origin));
    } else if (named.type().element().isHalf()) {
      narrowed.put(name, named);
      Node wide = ir.cast(named, ElementType.F32);
      named = graph.add(graph.freshName(name + ".cast"), label, wide, Site.DEFAULT, origin);
      ir.known().alias(named, wide);
    }
    values.put(name, new OnnxValue.Single(named, value.declared()));
  }

  /** Finds a value. An initializer is loaded on first use, so an unused one may be of any type. */
  private OnnxValue value(String name) {
    TensorProto initializer = initializers.get(name);
    if (initializer != null && !values.containsKey(name)) {
      Node node =
          ErrorLocation.within(ErrorLocation.of("initializer", name), initializer::toConstant);
      if (initializer.type().isNibble()) {
        Node named = graph.add(unique(name), name, node, Site.DEFAULT, Origin.NONE);
        values.put(name, new OnnxValue.Nibbles(named, initializer.type()));
      } else {
        define(name, name, new OnnxValue.Single(node, initializer.type().element()), Origin.NONE);
      }
    }
    return Optional.ofNullable(values.get(name))
        .orElseThrow(
            () -> new IngotException("nothing defines " + ErrorLocation.of("the value", name)));
  }

  private List<Source> sourcesOf(OnnxNode step) {
    List<String> names = step.outputs().isEmpty() ? List.of(step.name()) : step.outputs();
    return names.stream().map(name -> source(step, name)).toList();
  }

  private Source source(OnnxNode step, String value) {
    return new Source(step.name(), value, step.op(), file + ": " + step.place());
  }
}
