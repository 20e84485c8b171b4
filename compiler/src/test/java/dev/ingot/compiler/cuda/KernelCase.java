package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A graph of this package's resources, and how closely a GPU must agree with the evaluator. */
record KernelCase(String name, Precision precision) {
  static final CompileOptions ON_GPU = CompileOptions.defaults().withTarget("cuda");

  /**
   * Values for the symbol {@code n}: less than any tile, across tiles' edges, and the first again.
   */
  private static final long[] SIZES = {3, 137, 3};

  static Stream<KernelCase> all() {
    List<KernelCase> cases = new ArrayList<>();
    Stream.of("matmuls", "windows", "lines", "elements", "mixed", "spread")
        .forEach(name -> cases.add(new KernelCase(name, Precision.F32)));
    cases.add(new KernelCase("matmuls", Precision.TF32));
    cases.add(new KernelCase("matmuls", Precision.F16));
    cases.add(new KernelCase("halves", Precision.F16));
    return cases.stream();
  }

  Graph graph() {
    try (InputStream in = KernelCase.class.getResourceAsStream(name + ".ir")) {
      Graph graph = GraphParser.parse(new String(in.readAllBytes(), StandardCharsets.UTF_8));
      if (name.equals("elements")) {
        // So a new composite op is covered with no edit here.
        for (Composite op : Composite.values()) {
          graph.addOutput(graph.add("x." + op.mnemonic(), Node.call(op, graph.inputs().get(0))));
        }
      }
      return graph;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void check() {
    Graph graph = graph();
    try (Model model = Ingot.compile(graph, ON_GPU.withPrecision(precision)).load()) {
      assertThat(model.device()).isEqualTo("cuda:0");
      for (long n : SIZES) {
        Map<String, Tensor> inputs = inputs(graph, n);
        Map<String, Tensor> expected = Evaluator.run(graph, inputs);
        Map<String, Tensor> actual = model.run(inputs);
        if (precision == Precision.F32) {
          Models.assertClose(expected, actual, this + " with n = " + n);
        } else {
          expected.forEach(
              (output, tensor) ->
                  assertRounded(tensor, actual.get(output), output + " in " + this));
        }
      }
    }
  }

  static Map<String, Tensor> inputs(Graph graph, long n) {
    return SampleInputs.complete(graph, Map.of(), new Bindings(Map.of("n", n), Map.of(), Map.of()));
  }

  /**
   * Two factors of 11 bits are off by at most 2⁻¹⁰ together. An error far below that would mean
   * that no tensor core took part.
   */
  static void assertRounded(Tensor expected, Tensor actual, String output) {
    assertThat(actual.shape()).isEqualTo(expected.shape());
    double largest = 0;
    double error = 0;
    for (int i = 0; i < expected.elementCount(); i++) {
      largest = Math.max(largest, Math.abs(expected.getDouble(i)));
      error = Math.max(error, Math.abs(expected.getDouble(i) - actual.getDouble(i)));
    }
    assertThat(error / largest).as(output).isBetween(0x1p-16, 0x1p-10);
  }
}
