package dev.ingot.compiler.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class InspectionTest {
  @TempDir Path folder;

  private Path file;
  private Inspection inspection;

  @BeforeEach
  void compile() {
    file =
        new OnnxBuilder(17)
            .input("x", ElementType.F32, "n", 9)
            .initializer("w", new RandomTensors(1).next(ElementType.F32, 9, 8))
            .initializer("two", Tensor.scalar(2))
            .node("Shape", "x", "sizes")
            .node("Reshape", "x sizes", "same")
            .node("MatMul", "same w", "m")
            .node("Mul", "m two", "scaled")
            .node("Relu", "scaled", "h")
            .node("Tanh", "h", "y")
            .output("h", "y")
            .save(folder.resolve("net.onnx"));
    inspection = Ingot.compile(file, Models.CHECKED).inspection();
  }

  @Test
  void tellsANodesStoryByEitherName() {
    assertThat(inspection.why("/scaled"))
        .isEqualTo(inspection.why("scaled"))
        .startsWith(file + ": node \"/scaled\": Mul `/scaled`\nimported:\n  scaled = mul(m, 2)")
        .containsPattern(
            "simplified:\n  applied #\\d+ fold-scale-without-bias \\(weights.pat:\\d+\\): `m` and `scaled` become linear")
        .contains("`y` stays apart from `h`: `h` is also a graph output")
        .containsPattern("It runs on host in the linear kernel `/h`, with .*`/m`.*`/h`.\n$");
  }

  @Test
  void tellsOfNodesThatNeverRun() {
    assertThat(inspection.why("sizes")).contains("It never runs");
    assertThat(inspection.why("x")).contains("It takes no kernel");
    assertThatThrownBy(() -> inspection.why("scalde"))
        .hasMessage("no node or value is named scalde; did you mean scaled?");
  }

  @Test
  void summarisesNodesKernelsAndMisses() {
    assertThat(inspection.summary())
        .isEqualTo(
            """
            nodes:   6 before, 2 after
            kernels: 1 linear, 1 tanh, with 1 post-op
            misses:  1 (`ingot inspect MODEL --why NODE` explains any node)
              `y` stays apart from `h`: `h` is also a graph output
            """);
  }

  @Test
  void jsonListsWorkAloneUnderItsLastSourcesName() {
    JsonObject json = JsonParser.parseString(Format.JSON.render(inspection)).getAsJsonObject();
    assertThat(json.getAsJsonArray("nodes")).hasSize(2);
    assertThat(json.getAsJsonArray("nodes").get(0).toString())
        .matches(
            "\\{\"name\":\"/h\",\"op\":\"linear\",\"inputs\":\\[\"x\",\"w[^\"]*\"],\"outputs\":\\[\"h\"],\"device\":\"host\",\"postOps\":\\[\"relu\"].*");
    assertThat(json.getAsJsonArray("remarks"))
        .last()
        .asString()
        .startsWith(
            "{\"node\":\"/y\",\"rule\":\"fuse-unary\",\"outcome\":\"rejected\",\"reason\":");
    assertThat(Format.JSON.render(inspection.upTo(Stage.SIMPLIFIED))).doesNotContain("fuse-unary");
  }

  @Test
  void writtenIrRunsFromItsFolderEvenAfterAnotherIsWrittenThere() throws IOException {
    Format.IR.write(inspection, folder.resolve("out/net.ir"));
    Files.move(folder.resolve("out/net.ir"), folder.resolve("out/kept.ir"));
    Format.IR.write(inspection.upTo(Stage.IMPORTED), folder.resolve("out/net.ir"));
    Map<String, Tensor> inputs = Map.of("x", new RandomTensors(2).next(ElementType.F32, 3, 9));
    assertThat(Evaluator.run(GraphParser.parse(folder.resolve("out/kept.ir")), inputs))
        .isEqualTo(Evaluator.run(inspection.graph(), inputs));
  }

  @Test
  void namesStayTextInDot() {
    Inspection hostile =
        Models.compile(
                "graph g(`\"]; a -> b; \\\\`: f32[1]) -> (`\\\\N&lt;\\u000a`) { `\\\\N&lt;\\u000a` = abs(`\"]; a -> b; \\\\`) }")
            .inspection();
    assertThat(Format.DOT.render(hostile).lines())
        .contains(
            "  n0 [label=\"\\\"]; a -> b; \\\\\\nf32[1]\", shape=ellipse];",
            "  n1 [label=\"\\\\N&amp;lt;\uFFFD\\nabs\\nf32[1]\", peripheries=2];",
            "  n0 -> n1;");
  }

  @Test
  void listsTheNodesOfAnOpThatIsAskedForByMistake() {
    Inspection inspection =
        Ingot.compile(
                "g.ir",
                "graph g(x: f32[2]) -> (b) { a = mish(x)\n b = mish(a) }",
                CompileOptions.defaults())
            .inspection();
    assertThatThrownBy(() -> inspection.why("Mish"))
        .hasMessage("no node or value is named Mish; the nodes of that op are a, b");
    assertThat(inspection.kernels()).map(Kernel::toString).containsExactly("mish |> mish");
    assertThat(inspection.kernelsOf("a").get(0).sources()).containsExactlyInAnyOrder("a", "b");
  }
}
