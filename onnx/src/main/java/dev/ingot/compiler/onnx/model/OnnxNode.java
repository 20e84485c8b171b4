package dev.ingot.compiler.onnx.model;

import dev.ingot.compiler.onnx.proto.AttributeProto;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * A node of one of ONNX's operators, whose values have names that are unique in the whole model.
 *
 * @param name the node's name, or its first output's if it has none
 * @param branches the graphs among its attributes, which {@code attributes} leaves out
 */
public record OnnxNode(
    String name,
    String op,
    int opset,
    List<String> inputs,
    List<String> outputs,
    Map<String, AttributeProto> attributes,
    Map<String, OnnxGraph> branches) {

  /** Returns the names that this reads, from within its branches too. */
  public List<String> reads() {
    if (branches.isEmpty() && !inputs.contains("")) {
      return inputs;
    }
    Stream<String> captured =
        branches.values().stream()
            .flatMap(
                branch ->
                    Stream.concat(
                        branch.outputs().stream(),
                        branch.allSteps().flatMap(step -> step.inputs.stream())));
    Stream<String> returned =
        branches.values().stream()
            .flatMap(OnnxGraph::allSteps)
            .flatMap(step -> step.branches.values().stream())
            .flatMap(branch -> branch.outputs().stream());
    return Stream.of(inputs.stream(), captured, returned)
        .flatMap(names -> names)
        .filter(read -> !read.isEmpty())
        .toList();
  }

  public String place() {
    return ErrorLocation.of("node", name);
  }
}
