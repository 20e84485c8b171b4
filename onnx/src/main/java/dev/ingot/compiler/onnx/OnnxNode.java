package dev.ingot.compiler.onnx;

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
record OnnxNode(
    String name,
    String op,
    int opset,
    List<String> inputs,
    List<String> outputs,
    Map<String, AttributeProto> attributes,
    Map<String, Block> branches) {

  /** Returns the names that this reads, from within its branches too. */
  List<String> reads() {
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
            .flatMap(Block::allSteps)
            .flatMap(step -> step.branches.values().stream())
            .flatMap(branch -> branch.outputs().stream());
    return Stream.of(inputs.stream(), captured, returned)
        .flatMap(names -> names)
        .filter(read -> !read.isEmpty())
        .toList();
  }

  String place() {
    return ErrorLocation.of("node", name);
  }
}
