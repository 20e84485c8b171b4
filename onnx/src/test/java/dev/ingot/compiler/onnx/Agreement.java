package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.graph.Verifier;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Checks that an imported model computes what ONNX Runtime does. */
final class Agreement {
  private Agreement() {}

  /** Imports a model once, compares it on each feed, and returns its graph. */
  @SafeVarargs
  static Graph check(Path file, Map<String, Tensor>... feeds) {
    Graph graph = load(file);
    for (Map<String, Tensor> feed : feeds) {
      check(graph, feed, OrtOracle.run(file, feed));
    }
    return graph;
  }

  static Graph load(Path file) {
    Graph graph = OnnxModel.read(file).toGraph(Bindings.NONE).graph();
    Verifier.verify(graph);
    assertThat(graph.copy().removeUnused()).isEmpty();
    return graph;
  }

  /**
   * Checks the values, and also the symbolic types and the requirements that compiled code uses.
   */
  static void check(Graph graph, Map<String, Tensor> feed, Map<String, Tensor> expected) {
    check(graph, feed, expected, Tolerance.standard());
  }

  static void check(
      Graph graph, Map<String, Tensor> feed, Map<String, Tensor> expected, Tolerance tolerance) {
    assertThat(brokenRequirements(graph, feed)).isEmpty();
    Map<String, Dim> symbols = symbols(graph, feed);
    Map<String, Tensor> actual = Evaluator.run(graph, feed);
    assertThat(actual.keySet()).containsExactlyInAnyOrderElementsOf(expected.keySet());
    expected.forEach(
        (name, value) -> {
          assertThat(tolerance.mismatch(value, actual.get(name))).as(name).isEmpty();
          TensorType type = graph.node(name).orElseThrow().type().substitute(symbols);
          // Sizes that a branch or a loop decides stay symbols.
          assertThat(type.isStatic() ? type : TensorType.of(actual.get(name)))
              .isEqualTo(TensorType.of(value));
        });
  }

  static List<Requirement> brokenRequirements(Graph graph, Map<String, Tensor> feed) {
    Map<String, Dim> symbols = symbols(graph, feed);
    return graph.nodes().stream()
        .flatMap(node -> node.requirements().stream())
        .filter(requirement -> symbols.keySet().containsAll(requirement.symbols()))
        .filter(
            requirement -> {
              long excess =
                  requirement.left().minus(requirement.right()).substitute(symbols).value();
              return requirement.relation() == Requirement.Relation.EQUAL
                  ? excess != 0
                  : excess < 0;
            })
        .toList();
  }

  private static Map<String, Dim> symbols(Graph graph, Map<String, Tensor> feed) {
    Map<String, Dim> symbols = new HashMap<>(new Bindings(Map.of(), Map.of(), feed).resolve(graph));
    for (String symbol : graph.definedSymbols()) {
      Node definer = graph.definer(symbol).orElseThrow();
      if (definer.is(DataDependent.DEFINE_SIZE)) {
        Graph counting = Pruning.to(graph, graph.inputs(), List.of(definer));
        symbols.put(symbol, Dim.of(Evaluator.run(counting, feed).get(definer.name()).getLong(0)));
      }
    }
    return symbols;
  }

  /** Returns the op of each node that does work. */
  static List<String> work(Graph graph) {
    return graph.work().stream()
        .map(node -> node.plainCall().orElseThrow().op().mnemonic())
        .toList();
  }
}
