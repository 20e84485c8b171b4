package dev.ingot.compiler.folder;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.checkpoint.Manifest;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class GeneratedFilesTest {
  private static final String GRAPH = "graph g(x: f32[n, 4]) -> (y) {\n  y = relu(x)\n}\n";

  @TempDir Path project;
  private final Draft shared = new Draft();
  private final List<Draft> singles = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();

  @Test
  void namesClassesAfterFilesAndPackagesAfterFolders() {
    write("text_encoder.ir", GRAPH);
    write("com/example/net.IR", GRAPH);
    write("notes.txt", "");
    update();
    assertThat(project.resolve("sources/models/TextEncoder.java"))
        .content()
        .contains("class TextEncoder");
    assertThat(project.resolve("sources/com/example/Net.java")).exists();
    assertThat(project.resolve("resources/com/example/Net.weights")).exists();
  }

  @Test
  void cutsAModelAtItsOutputs() {
    write("a.ir", "graph g(x: f32[4]) -> (y) {\n h = abs(x)\n y = tanh(h)\n}");
    single("a.ir").outputs = "h";
    update();
    assertThat(project.resolve("sources/models/A.java"))
        .content()
        .contains("ABS")
        .doesNotContain("TANH");
  }

  @Test
  void storesPlansForTypicalSizes() {
    write(
        "a.ir",
        """
        graph a(x: f32[n, length, 64]) -> (y) {
          param w: f32[64, 1100] = glorot(seed=1)
          y = matmul(x, w)
        }
        """);
    update();
    assertThat(project.resolve("resources/models")).isDirectoryNotContaining("glob:**.plan");
    single("a.ir").typicalDims.put("length", 5L);
    update();
    assertThat(project.resolve("resources/models")).isDirectoryContaining("glob:**.plan");
  }

  @Test
  void narrowsTheArchitecturesOfTheModelsThatAreForAGpu() {
    List.of("a.ir", "b.ir", "c.ir").forEach(file -> write(file, GRAPH));
    shared.target = "cuda";
    shared.gpuArchitectures = List.of("sm_86");
    single("a.ir").gpuArchitectures = List.of("sm_75", "sm_70");
    single("b.ir").target = "cpu";
    assertThat(builds())
        .extracting(ModelBuild::gpuArchitectures)
        .containsExactly(List.of("sm_75", "sm_70"), List.of(), List.of("sm_86"));
    assertThatThrownBy(this::update).hasMessageContaining("a.ir: a GPU architecture is one of");
  }

  @Test
  void namesNoClassAsTheRuntimeNamesItsOwn() {
    write("model.ir", GRAPH);
    write("com/example/model.ir", GRAPH);
    assertThat(builds())
        .extracting(ModelBuild::className)
        .containsExactly("com.example.CompiledModel", "models.CompiledModel");
  }

  @Test
  void readsFilesAsWindowsSavesThem() throws IOException {
    Path models = Files.createDirectory(project.resolve("models"));
    String graph = "graph g(größe: f32[4]) -> (y) {\r\n\ty = abs(größe)\r\n}";
    Files.writeString(models.resolve("my net.ir"), graph, StandardCharsets.UTF_16);
    shared.patterns.add(
        Files.writeString(project.resolve("my rules.pat"), "\uFEFFrule r:\tabs(x) => tanh(x)\r\n"));
    assertThat(compiled()).containsExactly("models.MyNet");
    assertThat(project.resolve("sources/models/MyNet.java")).content().contains("TANH");
    assertThat(compiled()).isEmpty();
  }

  @Test
  void compilesOnlyWhatHasChanged() throws IOException {
    write("a.ir", GRAPH);
    write("b.ir", GRAPH);
    assertThat(compiled()).containsExactly("models.A", "models.B");
    assertThat(compiled()).isEmpty();
    write("b.ir", GRAPH.replace("relu", "sigmoid"));
    assertThat(compiled()).containsExactly("models.B");
    Files.delete(project.resolve("resources/models/A.weights"));
    assertThat(compiled()).containsExactly("models.A");
    single("a.ir").dims.put("n", "3");
    assertThat(compiled()).containsExactly("models.A");
    assertThat(project.resolve("sources/models/A.java")).content().contains("f32[3, 4]");
  }

  @Test
  void compilesAgainWhenWeightsOrRulesChange() {
    Path weights = project.resolve("w.npy");
    Path rules = project.resolve("mine.pat");
    Npy.write(weights, Tensor.of(new float[] {1, 2, 3, 4}, 4));
    AtomicFile.write(rules, "rule twice: abs(abs(x)) => abs(x)");
    shared.patterns.add(rules);
    write(
        "a.ir",
        "graph g(x: f32[4]) -> (y) {\n param w: f32[4] = file(\"../w.npy\")\n y = add(x, w)\n}");
    update();
    for (Path file : List.of(weights, rules)) {
      assertThat(file.toFile().setLastModified(1000)).isTrue();
      assertThat(compiled()).containsExactly("models.A");
    }
  }

  @Test
  void tellsWhetherAFileChanged() throws IOException {
    write("a.ir", GRAPH);
    assertThat(generated().update(builds(), line -> {}, notices::add)).isTrue();
    assertThat(generated().update(builds(), line -> {}, notices::add)).isFalse();
    Files.delete(project.resolve("models/a.ir"));
    assertThat(generated().update(builds(), line -> {}, notices::add)).isTrue();
  }

  @Test
  void passesOnTheCompilersNotices() {
    Path rules = project.resolve("mine.pat");
    AtomicFile.write(rules, "rule ints: relu(x) => cast(x, type=\"i64\")");
    shared.patterns.add(rules);
    write("a.ir", GRAPH);
    update();
    assertThat(notices).singleElement().asString().contains("rule ints matches, but is never");
  }

  @Test
  void deletesTheClassOfAModelThatIsRenamed() {
    write("a.ir", GRAPH);
    update();
    single("a.ir").className = "org.example.Other";
    update();
    assertThat(project.resolve("sources/org/example/Other.java")).exists();
    assertThat(project.resolve("sources/models")).isEmptyDirectory();
    assertThat(project.resolve("resources/models")).isEmptyDirectory();
  }

  @Test
  void deletesWhatMavenMadeOfAModelThatIsGoneAndNothingElse() throws IOException {
    write("a.ir", GRAPH);
    write("ab.ir", GRAPH);
    update();
    List<String> others = List.of("Ab.class", "Ab.weights", "A.properties");
    List<String> own = List.of("A.class", "A$Outputs.class", "A.weights");
    Stream.concat(others.stream(), own.stream())
        .forEach(name -> AtomicFile.write(project.resolve("classes/models").resolve(name), ""));
    Files.delete(project.resolve("models/a.ir"));
    update();
    assertThat(project.resolve("classes/models").toFile().list())
        .containsExactlyInAnyOrderElementsOf(others);
  }

  @Test
  void tiesEachClassToItsWeights() {
    write("a.ir", GRAPH);
    update();
    assertThat(project.resolve("sources/models/A.java"))
        .content()
        .contains("Map.entry(\"A.weights\", 0x");
  }

  @Test
  void replacesNoSourceThatWasWrittenByHand() {
    Path source = project.resolve("sources/models/A.java");
    AtomicFile.write(source, "class A {}");
    write("a.ir", GRAPH);
    assertThatThrownBy(this::update).hasMessageStartingWith(source + ": was not generated");
    assertThat(source).hasContent("class A {}");
  }

  @Test
  void reportsAFaultByFileAndLineUntilItIsMended() {
    write("a.ir", GRAPH);
    update();
    write("a.ir", GRAPH.replace("relu", "rellu"));
    for (int build = 0; build < 2; build++) {
      assertThatThrownBy(this::update)
          .hasMessageStartingWith(project.resolve("models/a.ir") + ":2:");
    }
  }

  @Test
  void fixesASharedSizeInTheModelsThatHaveIt() {
    write("a.ir", GRAPH);
    write("my-net-v2/model.ir", GRAPH.replace("[n,", "[batch,"));
    shared.dims.put("n", "3");
    assertThat(compiled()).containsExactly("models.A", "models.MyNetV2");
    assertThat(project.resolve("sources/models/A.java")).content().contains("f32[3, 4]");
    shared.dims.put("typo", "3");
    assertThatThrownBy(this::update).hasMessageContaining("no input has a size named typo");
  }

  @Test
  void compilesACheckpointOnlyIfItIsNamed() {
    write("tokenizer.model", "");
    try (TableStore none = TableStore.embedded()) {
      Manifest manifest = new Manifest(0, 0, "sgd", "loss", List.of(), List.of(), "", true, null);
      Checkpoint.write(
          project.resolve("models/clicks.model"),
          manifest,
          GraphParser.parse(GRAPH),
          out -> {},
          none);
    }
    single("clicks.model");
    assertThat(compiled()).containsExactly("models.Clicks");
  }

  @Test
  void deletesNothingOfTheProjectThatItsStateWasCopiedFrom() {
    write("a.ir", GRAPH);
    update();
    new GeneratedFiles(
            project.resolve("copy/sources"),
            project.resolve("copy/resources"),
            Optional.of(project.resolve("copy/classes")),
            project.resolve("state"),
            "1")
        .update(List.of(), line -> {}, notices::add);
    assertThat(project.resolve("sources/models/A.java")).exists();
  }

  @Test
  void refusesSettingsThatCannotApply() {
    write("a.ir", GRAPH);
    shared.precision = "f8";
    assertThatThrownBy(this::update).hasMessageContainingAll("a.ir", "precision f8");
    single("missing.onnx");
    assertThatThrownBy(this::update).hasMessageContaining("missing.onnx, which is no");
    singles.clear();
    write("A_.ir", GRAPH);
    assertThatThrownBy(this::update).hasMessageContaining("would both be the class models.A");
  }

  private void write(String name, String text) {
    AtomicFile.write(project.resolve("models").resolve(name), text);
  }

  private Draft single(String file) {
    Draft model = new Draft();
    model.file = file;
    singles.add(model);
    return model;
  }

  private List<String> compiled() {
    return update().stream()
        .filter(line -> line.startsWith("Compiled"))
        .map(line -> line.substring(line.lastIndexOf(' ') + 1))
        .toList();
  }

  private List<String> update() {
    List<String> log = new ArrayList<>();
    generated().update(builds(), log::add, notices::add);
    return log;
  }

  private GeneratedFiles generated() {
    return new GeneratedFiles(
        project.resolve("sources"),
        project.resolve("resources"),
        Optional.of(project.resolve("classes")),
        project.resolve("state"),
        "1");
  }

  private List<ModelBuild> builds() {
    return new SourceFolder(project.resolve("models"), "models")
        .builds(shared.settings(), singles.stream().map(Draft::entry).toList());
  }

  /** Settings that a test changes between builds. */
  private static final class Draft {
    final Map<String, String> dims = new HashMap<>();
    final Map<String, Long> typicalDims = new HashMap<>();
    final List<Path> patterns = new ArrayList<>();
    String file;
    String className;
    String outputs;
    String precision;
    String target;
    List<String> gpuArchitectures = List.of();

    BuildSettings settings() {
      return new BuildSettings(
          dims,
          Map.of(),
          typicalDims,
          Optional.ofNullable(outputs),
          Optional.ofNullable(target),
          Optional.ofNullable(precision),
          gpuArchitectures,
          patterns);
    }

    ModelEntry entry() {
      return new ModelEntry(file, Optional.ofNullable(className), settings());
    }
  }
}
