package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.onnx.model.Domains;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a refusal tells, and the cut that it advises. */
class RefusalTest {
  @TempDir Path folder;

  /** Only the operators that follow {@code h} are missing, and only they read {@code other}. */
  private Path withMissingTail() {
    OnnxBuilder branch = new OnnxBuilder(17).node("RandomNormalLike", "h", "noise").output("noise");
    return new OnnxBuilder(17)
        .input("x", ElementType.F32, "n")
        .input("other", ElementType.BOOL)
        .node("Relu", "x", "h")
        .node("If", "other", "picked", "then_branch", branch, "else_branch", branch)
        .node("com.example.Fancy", "picked", "y")
        .output("y")
        .save(folder.resolve("model.onnx"));
  }

  @Test
  void listsOperatorsOfSubgraphsAndSaysWhatToTry() {
    Path file = withMissingTail();

    assertThatThrownBy(() -> OnnxModel.read(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessage(
            file
                + ": 2 operators are not supported: RandomNormalLike (node \"/noise\" and 1 more),"
                + " com.example.Fancy (node \"/y\"). Ingot draws no random numbers; export the"
                + " model with them as an input. To compile the part before that, try --outputs h");
  }

  @Test
  void cutsOffMissingOperatorsAndTheInputsThatOnlyTheyRead() {
    Graph graph = OnnxModel.read(withMissingTail(), List.of("h")).toGraph(Bindings.NONE).graph();

    assertThat(graph.inputs()).extracting(Node::name).containsExactly("x");
    Agreement.check(
        graph,
        Map.of("x", Tensor.of(new float[] {-1, 2}, 2)),
        Map.of("h", Tensor.of(new float[] {0, 2}, 2)));
  }

  @ParameterizedTest
  @CsvSource({
    "/h, 'no value \"/h\"; that is a node, which gives h'",
    "noise, 'no value \"noise\" outside the subgraphs of node \"/picked\"'",
    "pick, 'no value \"pick\"; some that contain it are picked'"
  })
  void explainsANameThatIsNoValue(String name, String message) {
    Path file = withMissingTail();

    assertThatThrownBy(() -> OnnxModel.read(file, List.of(name))).hasMessageEndingWith(message);
  }

  @ParameterizedTest
  @CsvSource({"DictVectorizer", "CastMap"})
  void saysWhatToExportInPlaceOfAMap(String operator) {
    Path file =
        new OnnxBuilder(17)
            .untypedInput("features")
            .node(Domains.ML + operator, "features", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));

    assertThatThrownBy(() -> OnnxModel.read(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContainingAll(
            operator + " (node \"/y\")", "export the model with a column for each key");
  }

  @Test
  void refusesToSortStrings() {
    Path file =
        new OnnxBuilder(17)
            .input("x", ElementType.STRING, 3)
            .node("Unique", "x", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));

    assertThatThrownBy(() -> Agreement.load(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageEndingWith("Unique on strings is not supported");
  }

  @Test
  void listsOperatorsAndInputsTogether() {
    Path file =
        new OnnxBuilder(17)
            .input("x", DataType.COMPLEX64, 2)
            .node("com.example.Fancy", "x", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));

    assertThatThrownBy(() -> OnnxModel.read(file))
        .hasMessageContainingAll("com.example.Fancy", ". Also input \"x\": the element type");
  }

  @Test
  void listsEachUnsupportedUseThatNoOtherHides() {
    OnnxModel model =
        OnnxModel.read(
            new OnnxBuilder(17)
                .input("x", ElementType.F32, 1, 1, 2, 2, 2, 2)
                .initializer("yes", Tensor.of(new boolean[] {true}, 1))
                .node("Relu", "x", "h")
                .node("Dropout", "h _ yes", "a")
                .node("MaxPool", "h", "b", "kernel_shape", List.of(1, 1, 1, 1))
                .node("Add", "a b", "y")
                .output("y")
                .save(folder.resolve("model.onnx")));

    assertThatThrownBy(() -> model.toGraph(Bindings.NONE))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageEndingWith(
            "node \"/a\": Dropout in training mode is not supported. Also node \"/b\": MaxPool over"
                + " more than 3 spatial axes is not supported. To compile the part before that,"
                + " try --outputs h");
  }
}
