package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An attention mask that selects hides whatever the keys behind it hold. */
class SelectingMaskTest {
  private static final int KEYS = 6;
  private static final int DEPTH = 4;

  @AfterEach
  void allowJitKernels() {
    System.clearProperty(HostMachine.JIT_PROPERTY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "where(shown, matmul(q, turned), -inf)",
        "where(not(shown), -inf, matmul(q, turned))",
        "where(shown, mul(matmul(q, turned), 0.5), -3.4028235e38)",
        "where(not(shown), -1e30, div(matmul(q, turned), 2))",
        "where(shown, matmul(mul(q, 0.5), turned), -1e9)"
      })
  void hidesKeysThatAreNotFiniteOrHuge(String scores) {
    Compilation compiled =
        Models.compile(
            """
            graph g(q: f32[2, n, 4], k: f32[2, 6, 4], v: f32[2, 6, 3], shown: bool[2, 1, 6]) -> (y) {
              turned = transpose(k, perm=[0, 2, 1])
              y = matmul(softmax(%s, axis=-1), v)
            }"""
                .formatted(scores));
    Graph fused = compiled.inspection().graph();
    assertThat(fused.outputs().get(0).is(Matmul.ATTENTION)).isTrue();

    for (int queries : new int[] {1, 11}) {
      Map<String, Tensor> inputs = inputs(queries);
      Map<String, Tensor> expected =
          Evaluator.run(compiled.inspection().graph(Stage.IMPORTED), inputs);
      Tensor y = expected.get("y");
      assertThat(IntStream.range(0, y.elementCount()))
          .allMatch(i -> Double.isFinite(y.getDouble(i)));
      Models.assertClose(expected, Evaluator.run(fused, inputs), "the evaluator");
      for (boolean jitKernels : new boolean[] {true, false}) {
        System.setProperty(HostMachine.JIT_PROPERTY, String.valueOf(jitKernels));
        Models.assertClose(expected, Models.run(compiled, inputs), "JIT kernels: " + jitKernels);
      }
    }
  }

  @Test
  void refusesAFillWithoutAMaskThatSelects() {
    assertThatThrownBy(
            () ->
                GraphParser.parse(
                    "graph g(x: f32[2, 2]) -> (y) { y = attention(x, x, x, x, fill=0) }"))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("attention expects a bool mask, as it has a fill");
  }

  private static Map<String, Tensor> inputs(int queries) {
    RandomTensors random = new RandomTensors(queries);
    Tensor keys = random.uniform(-1, 1, 2, KEYS, DEPTH);
    Tensor shown = Tensor.of(new boolean[2 * KEYS], 2, 1, KEYS);
    double[] hidden = {Double.NaN, Double.POSITIVE_INFINITY, Double.NEGATIVE_INFINITY, 3e38};
    for (int key = 0; key < 2 * KEYS; key++) {
      if (key % 3 == 1) {
        keys.setDouble(key * DEPTH, hidden[key / 3]);
      } else {
        shown.setDouble(key, 1);
      }
    }
    return Map.of(
        "q",
        random.uniform(-1, 1, 2, queries, DEPTH),
        "k",
        keys,
        "v",
        random.uniform(-1, 1, 2, KEYS, 3),
        "shown",
        shown);
  }
}
