package dev.ingot.compiler;

import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Scoring;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A decoder's layer in ONNX Runtime's operators, from the file to its results. */
class FusedDecoderTest {
  private static final String DOMAIN = "com.microsoft.";

  @TempDir static Path folder;

  private static Compilation compiled;

  @BeforeAll
  static void compile() {
    RandomTensors random = new RandomTensors(1);
    Path file =
        new OnnxBuilder(21)
            .input("x", F32, "n", "s", 32)
            .input("past.key", F32, "n", 1, "p", 16)
            .input("past.value", F32, "n", 1, "p", 16)
            .input("last", I32, "n")
            .input("total", I32, 1)
            .initializer("gain", random.uniform(0.5, 1.5, 32))
            .initializer("cos", random.uniform(-1, 1, 200, 8))
            .initializer("sin", random.uniform(-1, 1, 200, 8))
            .initializer("w.qkv", random.uniform(-0.3, 0.3, 32, 64))
            .initializer("w.out", random.uniform(-0.3, 0.3, 32, 32))
            .initializer("w.gate", random.uniform(-0.3, 0.3, 32, 40))
            .initializer("w.up", random.uniform(-0.3, 0.3, 32, 40))
            .initializer("w.down", random.uniform(-0.3, 0.3, 40, 32))
            .node("SimplifiedLayerNormalization", "x gain", "normed")
            .node("MatMul", "normed w.qkv", "qkv")
            .node(
                DOMAIN + "GroupQueryAttention",
                "qkv _ _ past.key past.value last total cos sin",
                "heads present.key present.value",
                "num_heads",
                2,
                "kv_num_heads",
                1,
                "do_rotary",
                1)
            .node("MatMul", "heads w.out", "out")
            .node(DOMAIN + "SkipSimplifiedLayerNormalization", "x out gain", "h _ _ sum")
            .node("MatMul", "h w.gate", "gate")
            .node("MatMul", "h w.up", "up")
            .node("Sigmoid", "gate", "sigmoid")
            .node("Mul", "gate sigmoid", "silu")
            .node("Mul", "silu up", "gated")
            .node("MatMul", "gated w.down", "down")
            .node("Add", "sum down", "y")
            .output("y", "present.key", "present.value")
            .save(folder.resolve("layer.onnx"));
    compiled = Ingot.compile(file, Models.CHECKED);
  }

  /** What is computed from positions alone is shared by all layers, and is not counted. */
  @Test
  void hasTenKernelsBetweenItsInputAndItsOutput() {
    Graph graph = compiled.inspection().graph();
    Node x = graph.node("x").orElseThrow();
    assertThat(graph.work())
        .filteredOn(node -> graph.ancestry(List.of(node)).contains(x))
        .extracting(node -> node.computation().orElseThrow().head().op().mnemonic())
        .containsExactlyInAnyOrder(
            "rms_norm",
            "linear",
            "rotary",
            "concat",
            "concat",
            "attention",
            "linear",
            "rms_norm",
            "gated_linear",
            "linear");
  }

  @Test
  void runsAPaddedPromptAndOneTokenAfterALongPast() {
    for (Map<String, Tensor> inputs : List.of(inputs(21, 0, 20, 6), inputs(1, 150, 150))) {
      Map<String, Tensor> expected =
          Evaluator.run(compiled.inspection().graph(Stage.IMPORTED), inputs);
      Models.assertClose(expected, Models.run(compiled, inputs), "the layer");
    }
  }

  @Test
  void keepsPaddingThatIsLongerThanTheWindowFromTheRealTokens() {
    Object[] attributes = {"num_heads", 1, "kv_num_heads", 1, "local_window_size", 3};
    Path file =
        new OnnxBuilder(21)
            .input("x", F32, 1, "s", 48)
            .input("last", I32, 1)
            .input("total", I32, 1)
            .node(DOMAIN + "GroupQueryAttention", "x _ _ _ _ last total", "h", attributes)
            .node(DOMAIN + "GroupQueryAttention", "h h h _ _ last total", "y", attributes)
            .output("y")
            .save(folder.resolve("window.onnx"));
    Compilation layers = Ingot.compile(file, Models.CHECKED);
    assertThat(layers.inspection().graph().work())
        .map(node -> node.computation().orElseThrow().head())
        .filteredOn(call -> call.op() == Matmul.ATTENTION && call.get(Scoring.WINDOW) == 3)
        .hasSize(2);

    Tensor x = new RandomTensors(3).uniform(-1, 1, 1, 12, 48);
    Tensor padded = Models.run(layers, prompt(x, 4)).get("y");
    Models.assertClose(
        Models.run(layers, prompt(x.range(0, 4 * 48).reshape(1, 4, 48), 4)),
        Map.of("y", padded.range(0, 4 * 16).reshape(1, 4, 16)),
        "the real tokens");
  }

  @Test
  void refusesAPastWithPadding() {
    assertThatThrownBy(() -> Models.run(compiled, inputs(1, 5, 5, 3)))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("GroupQueryAttention needs a past without padding");
  }

  private static Map<String, Tensor> prompt(Tensor x, int realTokens) {
    return Map.of(
        "x",
        x,
        "last",
        Tensor.of(new int[] {realTokens - 1}, 1),
        "total",
        Tensor.of(new int[] {(int) x.size(1)}, 1));
  }

  /** Takes the index of each row's last real key. */
  private static Map<String, Tensor> inputs(int tokens, int past, int... last) {
    RandomTensors random = new RandomTensors(2);
    return Map.of(
        "x", random.uniform(-1, 1, last.length, tokens, 32),
        "past.key", random.uniform(-1, 1, last.length, 1, past, 16),
        "past.value", random.uniform(-1, 1, last.length, 1, past, 16),
        "last", Tensor.of(last, last.length),
        "total", Tensor.of(new int[] {past + tokens}, 1));
  }
}
