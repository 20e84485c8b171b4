package dev.ingot.compiler.inspect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.TimedStep;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PlannedStageTest {
  private static final PlanOptions AVX2 = PlanOptions.defaults().withCpu(Cpu.AVX2);

  private static final String MIXED =
      """
      graph g(x: f32[n, 16, 8, 8], none: f32[0, 4]) -> (y, turned, nothing) {
        param w: f32[16, 16, 3, 3] = glorot(seed=1)
        c = conv(x, w, pads=[1, 1, 1, 1])
        both = concat(relu(sin(c)), x, axis=1)
        flat = reshape(both, shape=[n, 2048])
        y = cum_sum(slice(flat, axis=1, start=0, size=64), axis=1)
        turned = transpose(x, perm=[0, 2, 3, 1])
        nothing = exp(none)
      }""";

  private static final String TABLES =
      """
      graph g(ids: u64[n, *]) -> (loss) {
        table rows: f32[4]
        param w: f32[4, 4] = glorot(seed=1)
        bag = embedding_bag(rows, ids, combine="sum")
        loss = reduce_sum(linear(bag, w), axes=[1])
      }""";

  private static final Compilation COMPILED = compile(MIXED, CompileOptions.defaults());

  @Test
  void isWhatRunsFromTheSourceAndFromItsJar(@TempDir Path folder) {
    Graph placed = COMPILED.inspection().graph();
    List<PlanStep> planned = COMPILED.inspection().steps();
    try (Model model = COMPILED.load()) {
      assertThat(model.profile(SampleInputs.complete(placed, Map.of(), Bindings.NONE)))
          .map(TimedStep::step)
          .isEqualTo(planned);
    }
    COMPILED.writeJar(folder.resolve("g.jar"));
    assertThat(Ingot.inspect(folder.resolve("g.jar")).steps()).isEqualTo(planned);
  }

  @ParameterizedTest
  @CsvSource({"cpu, false", "cuda, false", "cpu, true", "cuda, true"})
  void coversEveryNodeAndExplainsEveryCopy(String target, boolean tables) {
    CompileOptions options = CompileOptions.defaults().withTarget(target);
    Inspection placed =
        (tables ? compile(TABLES, options.withGradient("loss")) : compile(MIXED, options))
            .inspection();
    List<String> computed =
        placed.graph().nodes().stream()
            .filter(node -> node.computation().isPresent())
            .map(Node::name)
            .toList();
    for (Cpu cpu : Cpu.values()) {
      List<PlanStep> steps = placed.plan(PlanOptions.defaults().withCpu(cpu)).steps();
      assertThat(steps).flatMap(PlanStep::nodes).containsAll(computed);
      assertThat(steps)
          .filteredOn(step -> List.of("copy", "sync", "pull").contains(step.kind()))
          .allSatisfy(step -> assertThat(step.reasons()).isNotEmpty());
    }
  }

  @Test
  void isMadeOnlyWhenAskedForAndEndsTheStory() {
    Inspection placed = COMPILED.inspection();
    Inspection planned = placed.plan(AVX2.withThreads(3).withDim("n", 5));

    assertThat(placed.lastStage()).isEqualTo(Stage.PLACED);
    assertThat(placed.why("c")).doesNotContain("planned");
    assertThat(planned.why("c")).contains("planned for avx2 with 3 threads:", "algorithm: ");
    assertThat(Format.IR.render(planned)).startsWith("plan g(x: f32[5, 16, 8, 8], ");
    assertThat(Format.IR.render(planned.upTo(Stage.PLACED))).isEqualTo(Format.IR.render(placed));
    assertThatThrownBy(() -> placed.upTo(Stage.FUSED).plan(AVX2)).hasMessageContaining("not kept");
    assertThatThrownBy(() -> placed.plan(AVX2.withDim("m", 5))).hasMessageContaining("m");
  }

  @Test
  void namesTheReportsOwnNodesInJson() {
    JsonObject report =
        JsonParser.parseString(Format.JSON.render(COMPILED.inspection().plan(AVX2)))
            .getAsJsonObject();
    List<JsonObject> steps = objects(report, "steps");

    assertThat(steps)
        .flatMap(step -> step.getAsJsonArray("nodes").asList())
        .hasSameElementsAs(
            objects(report, "nodes").stream().map(node -> node.get("name")).toList());
    assertThat(steps)
        .flatMap(step -> step.getAsJsonArray("views").asList())
        .map(JsonElement::getAsString)
        .contains("flat");
    assertThat(steps)
        .anyMatch(step -> step.get("implementation").getAsString().contains("ingot_avx2"));
  }

  @Test
  void theSummaryWarnsOfSlowFallbacksOnLargeTensorsOnly() {
    Inspection placed = COMPILED.inspection();
    assertThat(placed.plan(AVX2).summary()).doesNotContain("warning");
    assertThat(placed.plan(AVX2.withDim("n", 1024)).summary())
        .contains("warning: 2 slow fallbacks on large tensors", "`y` (cum_sum, 512 KiB): ");
  }

  @Test
  void aTranspositionIsAMissOnlyIfItIsCopied() {
    Inspection planned =
        compile(
                """
                graph g(x: f32[32, 64], z: f32[32, 64]) -> (y, copied) {
                  strided = transpose(x, perm=[1, 0])
                  low = slice(strided, axis=0, start=0, size=32)
                  y = concat(strided, neg(low), axis=0)
                  copied = transpose(z, perm=[1, 0])
                }""",
                CompileOptions.defaults())
            .inspection()
            .plan(AVX2);
    assertThat(planned.remarks()).anyMatch(remark -> remark.node().equals("strided"));
    assertThat(planned.summary()).contains("misses:  1 ", "`copied`").doesNotContain("`strided`");
  }

  private static List<JsonObject> objects(JsonObject report, String key) {
    return report.getAsJsonArray(key).asList().stream().map(JsonElement::getAsJsonObject).toList();
  }

  private static Compilation compile(String text, CompileOptions options) {
    return Ingot.compile("g.ir", text, options);
  }
}
