package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Goes over all functions of one float, so that a new one is covered with no edit here. */
class ElementwiseOpsTest {
  private final Graph graph = ElementwiseOps.afterProducts();
  private final Map<String, Tensor> inputs = Map.of("x", new RandomTensors(1).uniform(-2, 2, 5, 4));
  private final Map<String, Tensor> expected = Evaluator.run(graph, inputs);

  @Test
  void eachFusesAndAgreesWithTheEvaluator() {
    Compilation compiled = Ingot.compile(graph, CompileOptions.defaults());
    assertThat(compiled.inspection().graph().work()).hasSameSizeAs(graph.outputs());
    Models.assertClose(expected, Models.run(compiled, inputs), "the generated code");
  }

  @Test
  void eachMeansTheSameToOnnxRuntime(@TempDir Path folder) {
    Path file = folder.resolve("g.onnx");
    AtomicFile.write(file, OnnxWriter.model(graph));
    Models.assertClose(expected, OrtOracle.run(file, inputs), "ONNX Runtime");
  }
}
