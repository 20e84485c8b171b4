package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.onnx.model.Domains;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.op.Ensemble;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TreeImportTest {
  @TempDir Path folder;

  private final Map<String, List<Object>> lists = new LinkedHashMap<>();

  @Test
  void givesATieOfVotesToTheFirstClass() {
    // In floats, the sum of 25 fiftieths is not a half.
    for (int tree = 0; tree < 50; tree++) {
      leaf(tree, 0, tree % 2 * 0.02f);
    }

    Map<String, Tensor> result = run(load(), 0);

    assertThat(result.get("label").toLongArray()).containsExactly(4);
    assertThat(result.get("scores").toFloatArray()).containsExactly(0.5f, 0.5f);
  }

  @Test
  void searchesTheCategoriesThatAConverterTestsOneByOne() {
    int categories = 1000;
    for (int i = 0; i < categories; i++) {
      node(0, 2 * i, "BRANCH_EQ", 3 * i, 2 * i + 1, 2 * i + 2);
      leaf(0, 2 * i + 1, 1);
    }
    leaf(0, 2 * categories, 0);

    Graph graph = load();

    assertThat(run(graph, 0, 1, 1500, 1500.5f, 2997, 3000, Float.NaN).get("label").toLongArray())
        .containsExactly(9, 4, 9, 4, 9, 4, 4);
    assertThat(graph.nodes())
        .filteredOn(node -> node.is(Ensemble.TREE_ENSEMBLE))
        .singleElement()
        .satisfies(trees -> assertThat(trees.operand(4).type()).hasToString("f32[2, 1]"));
  }

  @Test
  void importsATreeDeeperThanTheStack() {
    int depth = 10_000;
    for (int i = 0; i < depth; i++) {
      node(0, i, "BRANCH_LEQ", i, depth + 1, i + 1);
    }
    leaf(0, depth, 1);
    leaf(0, depth + 1, 0);

    assertThat(run(load(), depth - 1, depth).get("label").toLongArray()).containsExactly(4, 9);
  }

  @ParameterizedTest
  @CsvSource({
    "BRANCH_LEQ, 0, has a tree whose branches form a cycle",
    "BRANCH_LEQ, 7, 'refers to node 7 of tree 0, but lacks it'",
    "BRANCH_NEAR, 1, has no mode \"BRANCH_NEAR\""
  })
  void saysWhatIsWrongWithATree(String mode, int child, String message) {
    node(0, 0, mode, 0, 1, child);
    leaf(0, 1, 1);

    assertThatThrownBy(this::load).isInstanceOf(IngotException.class).hasMessageContaining(message);
  }

  private void node(int tree, int id, String mode, float value, int yes, int no) {
    add("nodes_", "treeids", tree, "nodeids", id, "modes", mode, "featureids", 0, "values", value);
    add("nodes_", "truenodeids", yes, "falsenodeids", no);
  }

  private void leaf(int tree, int id, float weight) {
    node(tree, id, "LEAF", 0, 0, 0);
    add("class_", "treeids", tree, "nodeids", id, "ids", 0, "weights", weight);
  }

  private void add(String prefix, Object... pairs) {
    for (int i = 0; i < pairs.length; i += 2) {
      lists.computeIfAbsent(prefix + pairs[i], any -> new ArrayList<>()).add(pairs[i + 1]);
    }
  }

  private Graph load() {
    lists.put("classlabels_int64s", List.of(4, 9));
    Object[] attributes =
        lists.entrySet().stream()
            .flatMap(list -> Stream.of(list.getKey(), list.getValue()))
            .toArray();
    return Agreement.load(
        new OnnxBuilder(18)
            .input("x", ElementType.F32, "n", 1)
            .node(Domains.ML + "TreeEnsembleClassifier", "x", "label scores", attributes)
            .output("label", "scores")
            .save(folder.resolve("trees.onnx")));
  }

  private static Map<String, Tensor> run(Graph graph, float... rows) {
    return Evaluator.run(graph, Map.of("x", Tensor.of(rows, rows.length, 1)));
  }
}
