package dev.ingot.compiler.quantize;

import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Gathers each output's error over the samples, and keeps the first sample as an example. */
final class SampleResults {
  private final Map<String, OutputError> errors = new LinkedHashMap<>();
  private final Map<String, Tensor> firstInputs = new HashMap<>();
  private final Map<String, Tensor> firstOutputs = new HashMap<>();
  private int samples;

  /** Adds one call. The {@code expected} values may include more than the outputs. */
  void add(Map<String, Tensor> inputs, Map<String, Tensor> expected, Map<String, Tensor> actual) {
    inputs.forEach(firstInputs::putIfAbsent);
    actual.forEach(
        (name, got) -> {
          Tensor want = Objects.requireNonNull(expected.get(name));
          firstOutputs.putIfAbsent(name, want);
          errors.merge(name, OutputError.of(name, want, got), OutputError::worst);
        });
    samples++;
  }

  int samples() {
    return samples;
  }

  List<OutputError> errors() {
    return List.copyOf(errors.values());
  }

  /** Writes the first sample and the original's results for it, as a test folder's data set. */
  void writeExample(Graph graph, Path folder) {
    write(graph.inputs(), firstInputs, folder, "input");
    write(graph.outputs(), firstOutputs, folder, "output");
  }

  private static void write(
      List<Node> nodes, Map<String, Tensor> values, Path folder, String kind) {
    for (int i = 0; i < nodes.size(); i++) {
      String name = nodes.get(i).name();
      AtomicFile.write(
          folder.resolve(kind + "_" + i + ".pb"),
          OnnxWriter.tensor(name, Objects.requireNonNull(values.get(name))));
    }
  }
}
