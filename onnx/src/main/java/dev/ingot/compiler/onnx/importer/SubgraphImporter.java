package dev.ingot.compiler.onnx.importer;

import dev.ingot.compiler.onnx.model.OnnxGraph;
import dev.ingot.compiler.onnx.model.OnnxNode;
import dev.ingot.ir.graph.Control;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.GraphChecks;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.SubgraphBuilder;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Imports the graphs among one node's attributes, in place or as subgraphs. */
public final class SubgraphImporter {
  private final Importer importer;
  private final Graph graph;
  private final OnnxNode step;

  SubgraphImporter(Importer importer, Graph graph, OnnxNode step) {
    this.importer = importer;
    this.graph = graph;
    this.step = step;
  }

  /** Imports the steps of a block, and returns its outputs. */
  public List<OnnxValue> run(OnnxGraph block, List<OnnxValue> arguments) {
    return importer.importNested(block, arguments);
  }

  /** Returns how many nodes and rounds all the model's branches and loops have added up to. */
  public long unrolled() {
    return importer.unrolled();
  }

  /** Tells whether the node reads the elements of a model's input, from within its graphs too. */
  public boolean readsData() {
    return importer.analysis().readsData(step);
  }

  /**
   * Makes a subgraph of what {@code body} imports. Weights stay outside, so that they keep their
   * names and all subgraphs share them.
   *
   * @param body returns the outputs, or nothing to have its nodes dropped
   */
  public Optional<SubgraphBuilder.Closure> enclose(
      String role, Supplier<Optional<List<Node>>> body) {
    importer.addDefiners(step);
    SubgraphBuilder builder = new SubgraphBuilder(graph);
    Optional<List<Node>> outputs = Optional.empty();
    int outerChecks = importer.checks().size();
    List<Requirement> checks = new ArrayList<>();
    try {
      outputs = body.get();
    } finally {
      while (importer.checks().size() > outerChecks) {
        checks.add(importer.checks().remove(outerChecks));
      }
      importer.addDefiners(step);
      if (outputs.isEmpty()) {
        builder.discard(SubgraphImporter::isWeight);
        importer.forgetEnclosedSymbols();
      }
    }
    Optional<SubgraphBuilder.Closure> closure =
        outputs.map(
            nodes -> builder.finish(step.name() + "." + role, nodes, SubgraphImporter::isWeight));
    closure.ifPresent(made -> GraphChecks.addMissing(made.graph(), checks));
    closure.ifPresent(made -> importer.enclosed(made.graph()));
    importer.forgetEnclosedSymbols();
    return closure;
  }

  /** Adds an input of the subgraph that is being {@linkplain #enclose enclosed}. */
  public Node input(String name, TensorType type) {
    return graph.add(importer.unique(name), Node.input(type));
  }

  /** Makes a node part of the graph now, so that a later subgraph captures it. */
  public Node outside(Node value) {
    return graph.contains(value) || value.isLiteral()
        ? value
        : importer.addFor(step, "operand", value);
  }

  /** Adds a branch or a loop, and returns its results. */
  public List<Node> add(Control control, List<Node> operands) {
    Node node = importer.addFor(step, control.mnemonic(), Node.control(control, operands));
    return IntStream.range(0, control.results().size()).mapToObj(node::result).toList();
  }

  private static boolean isWeight(Node node) {
    return node.definition() instanceof Definition.Parameter;
  }
}
