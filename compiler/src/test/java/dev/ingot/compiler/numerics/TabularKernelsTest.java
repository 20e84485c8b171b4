package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The kernels that scikit-learn's models need beside trees, against the ops' evaluation. */
class TabularKernelsTest {
  private final RandomTensors random = new RandomTensors(1);

  @Test
  void multipliesDoublesAcrossPanelsAndBroadcastAxes() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f64[2, 1, n, k], w: f64[259, k], b: f64[259], z: f64[3, k, 2])
                -> (layer, vector, batched, swapped, shares, logs) {
              layer = relu(linear(x, w, b))
              vector = linear(b, transpose(w, perm=[1, 0]))
              batched = matmul(x, z)
              swapped = matmul(w, z) |> transpose(_, perm=[2, 0, 1])
              shares = softmax(batched, axis=1)
              logs = log_softmax(batched, axis=3)
            }""");
    CpuPath.DEFAULT.use(
        graph,
        model -> {
          for (int depth : new int[] {131, 64, 1, 0}) {
            Map<String, Tensor> inputs =
                Map.of(
                    "x", random.next(ElementType.F64, 2, 1, 1 + depth % 4, depth),
                    "w", random.next(ElementType.F64, 259, depth),
                    "b", random.next(ElementType.F64, 259),
                    "z", random.next(ElementType.F64, 3, depth, 2));
            assertAgrees(graph, model, inputs, 1e-13);
          }
        });
  }

  @Test
  void couplesPairsAsTheEvaluationDoes() {
    Graph graph = GraphParser.parse("graph g(r: f32[n, k, k]) -> (y) { y = couple_pairs(r) }");
    CpuPath.DEFAULT.use(
        graph,
        model -> {
          for (int classes : new int[] {2, 3, 10}) {
            Tensor pairs = random.uniform(0.01f, 0.99f, 9, classes, classes);
            assertAgrees(graph, model, Map.of("r", pairs), 1e-7);
          }
        });
  }

  private static void assertAgrees(
      Graph graph, Model model, Map<String, Tensor> inputs, double tolerance) {
    Map<String, Tensor> results = model.run(inputs);
    Tolerance close = new Tolerance.Elementwise(tolerance, tolerance);
    Evaluator.run(graph, inputs)
        .forEach((name, y) -> assertThat(close.mismatch(y, results.get(name))).as(name).isEmpty());
    assertThat(model.plan(inputs))
        .extracting(PlanStep::implementation)
        .doesNotContain("java:reference");
  }
}
