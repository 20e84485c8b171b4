package dev.ingot.ir.blocks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.SourceFile;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlocksTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "relu(a)",
        "transpose(f, perm=[2, 0, 1])",
        "mul(transpose(a, perm=[1, 2, 0]), v)",
        "add(slice(a, axis=1, start=2, size=1), f)",
        "concat(a, o, f, axis=1)",
        "transpose(concat(a, f, axis=2), perm=[2, 1, 0])",
        "transpose(reshape(transpose(f, perm=[1, 0, 2]), shape=[15, 7]), perm=[1, 0])",
        "transpose(reshape(f, shape=[35, 3]), perm=[1, 0])",
        "cast(mul(f, 50), type=\"i8\")",
        "where(less(a, f), a, o)"
      })
  void anyRangeOfAFoldIsThatOfTheWhole(String expression) throws IOException {
    Npy.write(folder.resolve("f.npy"), new RandomTensors(1).next(ElementType.F32, 3, 5, 7));
    String text =
        """
        graph g() -> (y) {
          param a: f32[3, 5, 7] = glorot(seed=9)
          param f: f32[3, 5, 7] = file("f.npy")
          param o: f32[3, 5, 7] = ones
          param v: f32[3] = [1, 2, 3]
          y = %s
        }""";
    Graph graph =
        GraphParser.parse(Files.writeString(folder.resolve("g.ir"), text.formatted(expression)));
    Tensor expected = Evaluator.run(graph, Map.of()).get("y");
    Node folded = folded(graph.outputs().get(0));

    assertThat(folded.load()).isEqualTo(expected);
    Random random = new Random(1);
    for (int i = 0; i < 50; i++) {
      int start = random.nextInt(expected.elementCount());
      int count = 1 + random.nextInt(expected.elementCount() - start);
      assertThat(folded.blocks().range(start, count)).isEqualTo(expected.range(start, count));
    }
  }

  @Test
  void givesTheEndOfAConstantThatNoHeapHolds() {
    TensorType type = TensorType.of(ElementType.F32, 40_000, 40_000);
    Blocks blocks = Node.parameter(type, new Initializer.Filled(true), false).blocks();

    assertThat(blocks.range(blocks.count() - 2, 2).toFloatArray()).containsExactly(1, 1);
    assertThat(blocks.blockLength()).isEqualTo(52 * 40_000);
  }

  @Test
  void tellsOfAFileThatHasShrunk() throws IOException {
    Path file = Files.write(folder.resolve("data"), new byte[12]);
    Blocks blocks = Blocks.inFile(TensorType.of(ElementType.F32, 4), SourceFile.of(file), 0);

    assertThatThrownBy(blocks::whole)
        .hasMessage(file + ": cannot be read: it has become shorter since it was opened");
  }

  private static Node folded(Node node) {
    return node.isConstant()
        ? node
        : Node.parameter(
            node.type(),
            Initializer.Folded.of(
                    node.plainCall().orElseThrow(),
                    node.operands().stream().map(BlocksTest::folded).toList())
                .orElseThrow(),
            false);
  }
}
