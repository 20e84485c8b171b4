package dev.ingot.patterns.rewrite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.SourceText;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FoldingBudgetTest {
  @TempDir Path folder;

  @Test
  void growsWithWeightsThatAFileHolds() throws IOException {
    try (RandomAccessFile sparse = new RandomAccessFile(folder.resolve("w.npy").toFile(), "rw")) {
      sparse.setLength(400_000_000);
    }
    assertThat(folds("f32[10000, 10000] = file(\"w.npy\")")).isBetween(20L, 40L);
    assertThat(folds("f32[10000, 10000] = file(\"absent.npy\")")).isZero();
    assertThat(folds("f32[10000, 10000] = glorot(seed=1)")).isZero();
  }

  @Test
  void runsOutButStillPaysForTrifles() {
    assertThat(folds("f32[1000, 1000] = ones")).isBetween(20L, 40L);
    Graph graph = graph("f32[8] = ones");
    FoldingBudget budget = new FoldingBudget(graph);
    for (int size = 1 << 24; size > 64; size /= 2) {
      count(budget, graph("f32[" + size + "] = ones").outputs().get(0));
    }
    assertThat(budget.isExceeded()).isTrue();
    assertThat(count(budget, graph.outputs().get(0))).isEqualTo(1000);
  }

  @Test
  void limitsScansOfWeightsThatAreOnlyDeclared() {
    Graph graph = graph("f32[5000, 10000] = glorot(seed=1)");
    Node weights = graph.outputs().get(0).operand(0);
    FoldingBudget budget = new FoldingBudget(graph);
    assertThat(budget.scan(weights)).isTrue();
    Node others = graph("f32[5000, 10000] = glorot(seed=2)").outputs().get(0).operand(0);
    assertThat(budget.scan(others)).isFalse();
    assertThat(budget.scan(weights)).as("what is paid already").isTrue();
    assertThat(count(budget, graph("f32[1000, 1000] = ones").outputs().get(0))).isBetween(20L, 40L);
  }

  /** Counts how often the budget pays for negating a parameter. */
  private long folds(String parameter) {
    Graph graph = graph(parameter);
    return count(new FoldingBudget(graph), graph.outputs().get(0));
  }

  private static long count(FoldingBudget budget, Node node) {
    return Stream.generate(() -> budget.keep(node))
        .limit(1000)
        .takeWhile(excess -> excess.isEmpty())
        .count();
  }

  private Graph graph(String parameter) {
    return GraphParser.parse(
        new SourceText("g.ir", "graph g() -> (y) { param w: " + parameter + " y = neg(w) }"),
        folder);
  }
}
