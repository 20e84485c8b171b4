package dev.ingot.codegen.source;

import com.palantir.javapoet.CodeBlock;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.Precision;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The statements that record a graph: size checks, kernels, then outputs, cut into method bodies.
 */
final class Recording {
  private final Graph graph;
  private final WeightLayout weights;
  private final Map<Node, Integer> inputs = new LinkedHashMap<>();
  private final Set<Node> handedOn = new HashSet<>();
  private final List<CpuPart> parts = new ArrayList<>();

  private Recording(Graph graph, WeightLayout weights) {
    this.graph = graph;
    this.weights = weights;
    graph.inputs().forEach(input -> inputs.put(input, inputs.size()));
  }

  /** Returns one or more bodies, to be run in order. */
  static List<CodeBlock> of(Graph graph, List<Requirement> original, WeightLayout weights) {
    Recording recording = new Recording(graph, weights);
    List<Node> computed =
        graph.nodes().stream().filter(node -> node.computation().isPresent()).toList();
    if (graph.precision() != Precision.F32) {
      recording.part().allow(graph.precision());
    }
    recording.checkInputs();
    recording.checkRequirements(Lists.concat(original, SizeChecks.of(computed)));
    computed.forEach(recording::compute);
    graph.outputs().forEach(output -> recording.part().output(output));
    return recording.parts.stream().map(CpuPart::build).toList();
  }

  /** The runtime checks numbers and plain symbols itself, from the model's signature. */
  private void checkInputs() {
    for (Node input : graph.inputs()) {
      for (int axis = 0; axis < input.type().rank(); axis++) {
        Dim size = input.type().size(axis);
        if (!size.isConstant() && size.symbolName().isEmpty()) {
          part().checkAxis(input, axis);
        }
      }
    }
  }

  /**
   * Each relation is checked once, in the name of the first node that needs it. The original
   * graph's come first: rewrites have relied on them, and may have removed their nodes.
   */
  private void checkRequirements(List<Requirement> checks) {
    Set<Requirement> checked = new HashSet<>();
    for (Requirement next : checks) {
      if (checked.add(next.bare())) {
        part().check(next);
      }
    }
  }

  private void compute(Node node) {
    node.operands()
        .subList(0, RecorderCalls.queued(node))
        .forEach(operand -> part().queue(operand));
    part().compute(node);
  }

  private CpuPart part() {
    if (parts.isEmpty() || parts.get(parts.size() - 1).isFull()) {
      parts.add(new CpuPart(inputs, weights, handedOn));
    }
    return parts.get(parts.size() - 1);
  }
}
