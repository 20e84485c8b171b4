package dev.ingot.compiler.random;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.onnx.OnnxModel;
import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A graph that is written as ONNX computes the same when it is read again. */
class ExportTest {
  @TempDir Path folder;

  static LongStream seeds() {
    return LongStream.range(0, Long.getLong("ingot.graphs", 150));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void keepsTheResultsOfARandomGraphThatHasBeenFused(long seed) {
    Sketch sketch = Steps.grow(seed);
    Graph fused = Ingot.compile(sketch.graph, CompileOptions.defaults()).inspection().graph();
    Models.assertClose(
        Evaluator.run(sketch.graph, sketch.inputs),
        Evaluator.run(read(write(fused)), sketch.inputs),
        Printer.print(fused));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "conv(x, w, strides=[2], pads=[0, (m + 1) / 2 * 2 - m + 1])",
        "conv_transpose(x, w, strides=[2], pads=[1, -1])",
        "max_pool(x, kernel=[3], pads=[1, m - m / 2 * 2])",
        "avg_pool(x, kernel=[3], pads=[2, 2], counted_pads=[1, 0])",
        "resize(x, shape=[n, 2, 2 * m], mode=\"linear\")",
        "attention(x, x, x, scale=0.5)",
        "attention(x, x, x, greater(slice(x, axis=2, size=2, start=0), 0), fill=-2)",
        "attention(x, x, x, softcap=2, causal=true, window=2, nan_to_zero=true)",
        "rotary(concat(x, x, x, axis=2), concat(x, x, axis=2), concat(x, neg(x), axis=2))",
        "layer_norm(reshape(x, shape=[n * m, 2]))",
        "rms_norm(gelu_tanh(silu(x)))",
        "mod(x, -0.3)",
        "add(atan(x), asinh(x))",
        "det(slice(x, axis=2, size=2))",
        "assert(x, less(x, 2), message=\"too large\")",
        "slice(x, axis=2, start=m - 1, size=(m + 1) / 2, step=-2)",
        "pad(cum_sum(x, axis=2), pads=[0, 0, 1, 0, 0, 2], mode=\"reflect\")",
        "gather_elements(x, arg_sort(x, axis=2, size=3, descending=true), axis=2)",
        "add(x, cast(mul(iota(size=m), sizes(values=[n], type=\"i64\")), type=\"f32\"))",
        "dynamic_levels(x)",
        "dequantize(quantize(x, each, z), each, z)"
      })
  void meansTheSameToOnnxRuntime(String expression) {
    Graph graph = graph(expression);
    Map<String, Tensor> inputs = Map.of("x", new RandomTensors(1).uniform(-1, 1, 3, 2, 7));
    Path file = write(graph);
    Models.assertClose(Evaluator.run(graph, inputs), OrtOracle.run(file, inputs), "ONNX Runtime");
    Models.assertClose(Evaluator.run(graph, inputs), Evaluator.run(read(file), inputs), "Ingot");
    assertThat(read(file).inputs().get(0).type()).hasToString("f32[n, 2, m]");
  }

  @ParameterizedTest
  @ValueSource(longs = {3, 7, 11, 15})
  void branchesAndLoopsMeanTheSameToOnnxRuntime(long seed) {
    Sketch sketch = Steps.grow(seed);

    Models.assertClose(
        Evaluator.run(sketch.graph, sketch.inputs),
        OrtOracle.run(write(sketch.graph), sketch.inputs),
        Printer.print(sketch.graph));
  }

  @Test
  void keepsAnAssertion() {
    Graph exported = read(write(graph("assert(x, less(x, 2), message=\"too large\")")));
    Map<String, Tensor> inputs = Map.of("x", Tensor.of(new float[] {1, 3}, 1, 2, 1));
    assertThatThrownBy(() -> Evaluator.run(exported, inputs)).hasMessageContaining("out of range");
  }

  /** ONNX would clamp the slice, and knows nothing of a {@code require}. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "slice(x, axis=2, size=4)",
        "relu(x)\n require m >= 4 \"too short\"",
        "relu(x)\n require m / 2 * 2 == m \"odd\""
      })
  void refusesTheSizesThatTheGraphRefuses(String expression) {
    Graph graph = graph(expression);
    Path file = write(graph);
    Map<String, Tensor> fitting = Map.of("x", new RandomTensors(1).uniform(-1, 1, 1, 2, 4));
    Map<String, Tensor> unfit = Map.of("x", new RandomTensors(1).uniform(-1, 1, 1, 2, 3));

    Models.assertClose(Evaluator.run(graph, fitting), OrtOracle.run(file, fitting), "ONNX Runtime");
    Models.assertClose(Evaluator.run(graph, fitting), Evaluator.run(read(file), fitting), "Ingot");
    String message = graph.requirements().get(0).message();
    assertThatThrownBy(() -> OrtOracle.run(file, unfit)).hasStackTraceContaining(message);
    assertThatThrownBy(() -> Evaluator.run(read(file), unfit)).hasMessage(message);
  }

  @Test
  void refusesWhatOnnxCannotSay() {
    assertThatThrownBy(() -> write(graph("max_pool(x, kernel=[m])")))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("the export to ONNX supports no window whose size is a symbol");
  }

  private static Graph graph(String expression) {
    return GraphParser.parse(
        """
        graph g(x: f32[n, 2, m]) -> (y) {
          param w: f32[2, 2, 3] = glorot(seed=1)
          param each: f32[2, 1] = [[0.125], [0.25]]
          param z: u8[] = 9
          y = %s
        }"""
            .formatted(expression));
  }

  private Path write(Graph graph) {
    Path file = folder.resolve("g.onnx");
    AtomicFile.write(file, OnnxWriter.model(graph));
    return file;
  }

  private static Graph read(Path file) {
    return OnnxModel.read(file).toGraph(Bindings.NONE).graph();
  }
}
