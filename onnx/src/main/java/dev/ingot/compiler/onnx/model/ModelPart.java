package dev.ingot.compiler.onnx.model;

import dev.ingot.compiler.onnx.proto.GraphProto;
import dev.ingot.compiler.onnx.proto.ModelProto;
import dev.ingot.compiler.onnx.proto.ValueInfoProto;
import dev.ingot.ir.list.Lists;
import dev.ingot.tensor.IngotException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The part of a model that is imported: all of it, or what some of its values need.
 *
 * @param graph declares the inputs and the outputs of that part
 */
public record ModelPart(GraphProto graph, OnnxGraph body) {
  public static ModelPart whole(ModelProto model) {
    return new ModelPart(model.graph(), Inliner.inline(model));
  }

  /** Makes {@code values} the outputs, and drops the inputs that they do not need. */
  public ModelPart cutAt(List<String> values) {
    List<OnnxNode> steps = Lists.concat(body.steps(), body.unused());
    values.forEach(value -> checkDefined(value, steps));
    OnnxGraph cut = OnnxGraph.schedule(body.inputs(), steps, values);
    Set<String> read = new HashSet<>(values);
    cut.steps().forEach(step -> read.addAll(step.reads()));
    return new ModelPart(
        new GraphProto(
            graph.nodes(),
            graph.initializers(),
            graph.inputs().stream().filter(input -> read.contains(input.name())).toList(),
            values.stream().map(this::declaration).toList()),
        cut);
  }

  private ValueInfoProto declaration(String value) {
    return graph.outputs().stream()
        .filter(output -> output.name().equals(value))
        .findFirst()
        .orElseGet(() -> new ValueInfoProto(value, true, 0, Optional.empty()));
  }

  private void checkDefined(String value, List<OnnxNode> steps) {
    if (body.inputs().contains(value)
        || graph.initializers().stream().anyMatch(tensor -> tensor.name().equals(value))
        || steps.stream().anyMatch(step -> step.outputs().contains(value))) {
      return;
    }
    throw new IngotException(
        "--outputs: there is no " + ErrorLocation.of("value", value) + hint(value, steps));
  }

  private static String hint(String name, List<OnnxNode> steps) {
    for (OnnxNode step : steps) {
      if (step.name().equals(name)) {
        return "; that is a node, which gives " + String.join(" and ", step.outputs());
      }
      if (step.branches().values().stream()
          .flatMap(OnnxGraph::allSteps)
          .anyMatch(inner -> inner.outputs().contains(name))) {
        return " outside the subgraphs of " + step.place();
      }
    }
    List<String> similar =
        steps.stream()
            .flatMap(step -> step.outputs().stream())
            .filter(value -> value.contains(name))
            .limit(5)
            .toList();
    return similar.isEmpty() ? "" : "; some that contain it are " + String.join(", ", similar);
  }
}
