package dev.ingot.compiler.random;

import dev.ingot.compiler.Models;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The smallest graph for each kind of fault that random graphs have shown. */
class RegressionTest {
  static Stream<Named<String>> graphs() {
    return Stream.of(
        Named.of(
            "an axis of scale 1 is not shifted",
            """
            graph g(x: f32[2, 3, 4]) -> (y) {
              y = resize(x, shape=[2, 3, 8], mode="linear", coordinates="tf_half_pixel_for_nn")
            }"""),
        Named.of(
            "a stride may lead to no second column",
            """
            graph g(x: f32[2, 1, 4, 5, 4], narrow: f32[2, 1, 4, 5, 2]) -> (y, padded) {
              param w: f32[5, 1, 2, 3, 3] = glorot(seed=1)
              y = conv(x, w, strides=[1, 1, 2])
              padded = conv(narrow, w, strides=[1, 1, 3], pads=[0, 0, 0, 0, 0, 2])
            }"""),
        Named.of(
            "a coordinate may lie far outside",
            """
            graph g(x: f32[1, 4]) -> (y) {
              y = resize(x, shape=[1, 2], mode="cubic", scales=[1, 1e-30])
            }"""));
  }

  @ParameterizedTest
  @MethodSource("graphs")
  void compiledCodeAgreesWithTheEvaluator(String text) {
    Graph graph = GraphParser.parse(text);
    Map<String, Tensor> inputs = SampleInputs.complete(graph, Map.of(), Bindings.NONE);
    Models.assertClose(
        Evaluator.run(graph, inputs), Models.run(Models.compile(text), inputs), text);
  }
}
