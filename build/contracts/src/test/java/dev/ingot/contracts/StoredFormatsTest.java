package dev.ingot.contracts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assumptions.assumeThat;
import static org.assertj.core.api.Assumptions.assumeThatCode;

import dev.ingot.cli.Main;
import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.codegen.jar.ModelJar;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Opens what each release has stored, and expects the results that this gave then. */
@ParameterizedClass
@MethodSource("dev.ingot.contracts.Releases#folders")
class StoredFormatsTest {
  @Parameter Path release;
  @TempDir Path folder;

  @BeforeEach
  void copyTheRelease() throws IOException {
    try (Stream<Path> files = Files.walk(release)) {
      for (Path file : files.skip(1).toList()) {
        Files.copy(file, folder.resolve(release.relativize(file)));
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"net.ir", "placed/net.ir", "net.jar"})
  void runsGraphsAndJars(String model) throws IOException {
    assertResults("net", current(model), List.of("x"));
  }

  @Test
  void offloadsAJarAsAFileOfSettingsSays() throws IOException {
    assertResults("net", current("net.jar"), List.of("x"), "--offload", at("disk.json"));
    assertThat(folder.resolve("scratch")).isDirectory();
  }

  @Test
  void runsAScoringJob() throws IOException {
    ingot("job", at("score.conf"));
    try (Stream<Path> parts = Files.list(folder.resolve("scores"))) {
      Path part =
          parts
              .filter(file -> file.getFileName().toString().startsWith("points"))
              .findFirst()
              .orElseThrow();
      Tensor expected = Npy.read(folder.resolve("results/small/y.npy"));
      String[] words = Files.readString(part).strip().split("[\\s,]+");
      assertThat(Stream.of(words).mapToDouble(Double::parseDouble).toArray())
          .containsExactly(
              IntStream.range(0, expected.elementCount())
                  .mapToDouble(expected::getDouble)
                  .toArray(),
              within(1e-5));
    }
  }

  @Test
  void appliesRules() {
    assertThat(ingot("inspect", at("net.ir"), "--patterns", at("net.pat"), "--verify-rewrites"))
        .contains("|> pow(_, 2)");
  }

  @Test
  void passesGoldenFiles() {
    assertThat(ingot("golden", at("net.golden"))).startsWith("PASS");
  }

  @Test
  void runsATunedJar() throws IOException {
    String jar = current("small-tuned.jar");
    assertResults("small", jar, List.of("dense"));
    assertThat(ModelJar.open(folder.resolve(jar)).choices())
        .isPresent()
        .isEqualTo(ModelJar.open(folder.resolve("small-tuned.jar")).choices());
  }

  @Test
  void keepsTheTargetAndTheOffloadSettingsOfAJar() throws IOException {
    Compilation again = Ingot.compile(folder.resolve("small-cuda.jar"));
    assertThat(again.cudaSource()).isPresent();
    assertThat(again.offload()).contains(Offload.of(ParameterOffload.toHost()));
    assertThat(again.className()).isEqualTo("models.Small");
  }

  @Test
  void runsAJarForAGpuWithOrWithoutOne() throws IOException {
    assumeThatCode(() -> Nvcc.find(System.getenv())).doesNotThrowAnyException();
    assertResults("small", current("small-cuda.jar"), List.of("dense"), "--cpu-fallback");
  }

  @ParameterizedTest
  @ValueSource(strings = {"net.jar", "small-cuda.jar", "small-tuned.jar", "clicks.jar"})
  void tellsHowToCompileAnOlderJarAgain(String name) throws Exception {
    Path jar = folder.resolve(name);
    try (JarFile file = new JarFile(jar.toFile())) {
      String format = file.getManifest().getMainAttributes().getValue("Ingot-Format");
      assumeThat(Integer.parseInt(format)).isLessThan(Model.VERSION);
    }
    assertThat(Ingot.compile(jar).inspection().notices())
        .anyMatch(notice -> notice.contains("only its source model"));
    assertThatThrownBy(() -> Ingot.load(jar, LoadOptions.defaults()))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("`ingot compile " + jar + " -o NEW.jar`");
    try (URLClassLoader loader =
        new URLClassLoader(new URL[] {jar.toUri().toURL()}, Model.class.getClassLoader())) {
      Class<?> type = loader.loadClass(ModelJar.open(jar).name().qualified());
      assertThatThrownBy(() -> type.getMethod("load").invoke(null))
          .cause()
          .isInstanceOf(IngotException.class)
          .hasMessageContaining("`ingot compile OLD.jar -o NEW.jar`");
    }
  }

  @Test
  void compilesAJarInPlaceAndThenItsSuccessor() throws IOException {
    // The folder's name needs every kind of escape in the class's source.
    ParameterOffload disk =
        ParameterOffload.toDisk(folder.resolve("a \"b\"\\u\n\1$"))
            .withMaxInCpu(7)
            .withBufferCount(2);
    Path jar = folder.resolve("net.jar");
    Ingot.compile(
            jar, CompileOptions.defaults().withClassName("a.Path").withOffload(Offload.of(disk)))
        .writeJar(jar);
    assertThat(ingot("compile", at("net.jar"), "-o", at("net.jar"))).contains("the class a.Path");
    assertThat(ModelJar.open(jar).offload()).contains(disk);
    assertThat(Ingot.compile(jar).inspection().notices()).isEmpty();
    assertResults("net", "net.jar", List.of("x"));
  }

  @Test
  void refusesToCompileAJarWhoseWeightsAreDamaged() throws IOException {
    Path jar = folder.resolve("net.jar");
    byte[] bytes = Files.readAllBytes(jar);
    // The weights are stored uncompressed, after a header of 64 bytes.
    bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("INGOTWTS") + 64] ^= 1;
    Files.write(jar, bytes);
    assertThatThrownBy(() -> Ingot.compile(jar))
        .hasMessage(jar + ": models/Net.weights is damaged");
  }

  @Test
  void showsTheGraphOfAJar() {
    assertThat(ingot("inspect", at("net.jar"))).contains("|> pow(_, 2)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"clicks_epoch0.model", "clicks.jar"})
  void servesWhatWasTrained(String model) throws IOException {
    assertResults("epoch0", current(model), List.of("dense", "ids"));
  }

  @Test
  void resumesTrainingWithTheOptimisersState() throws IOException {
    assertThat(ingot("job", at("train.conf"))).contains("epoch 1").doesNotContain("epoch 0");
    assertResults("epoch1", "clicks_epoch1.model", List.of("dense", "ids"));
  }

  @Test
  void resumesTrainingThatNowAsksForTheFilesOrder() throws IOException {
    assumeThat(isFirstRelease()).as("a job from before shuffling").isTrue();
    Path job = folder.resolve("train.conf");
    Files.writeString(job, Files.readString(job).replace("train {", "train { shuffle: false"));

    resumesTrainingWithTheOptimisersState();
  }

  @Test
  void readsEveryFieldOfSavedRows() throws IOException {
    assertThat(ingot("table", "dump", "rows", "--tables", at("full.tables")))
        .isEqualTo(result("full.txt"));
  }

  @Test
  void loadsAFullSaveAndItsDelta() throws IOException {
    table("load", at("full.tables"));
    table("load", at("delta.tables"));
    table("push", "values", at("inputs/dense.npy"));
    assertThat(table("pull", "rows", "7", "11", "13")).isEqualTo(result("rows.txt"));
    assertThat(table("pull", "values")).isEqualTo(result("values.txt"));
  }

  @Nested
  class FormatsSinceTheSecondRelease {
    @BeforeEach
    void skipTheFirst() {
      assumeThat(isFirstRelease()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(strings = {"flow.ir", "flow.jar"})
    void runsControlFlowTreesAndStrings(String model) throws IOException {
      assertResults("flow", current(model), List.of("dense"));
    }

    @Test
    void runsAJarWithStoredPlans() throws IOException {
      try (JarFile jar = new JarFile(at("planned.jar"))) {
        assertThat(jar.stream()).anyMatch(entry -> entry.getName().endsWith(".plan"));
      }
      assertResults("planned", current("planned.jar"), List.of("dense"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"compressed/decoder.ir", "decoder.jar"})
    void generatesWithCompressedWeights(String model) throws IOException {
      assertThat(ingot("generate", at(current(model)), "--tokens=1,2,3", "--max-new-tokens=4"))
          .isEqualTo(result("tokens.txt"));
    }

    @Test
    void readsAGoldenFileThatExpectsAPlan() {
      ingot("golden", at("planned.golden"), "--update");
      assertThat(folder.resolve("planned.golden")).content().contains("for neon with 2 threads");
    }

    /** A job refuses to touch results whose receipts it cannot read. */
    @Test
    void knowsTheResultsOfAScoringJobAsItsOwn() {
      ingot("job", at("score-gaps.conf"));
      assertThat(folder.resolve("scored/gaps.csv"))
          .hasSameTextualContentAs(release.resolve("scored/gaps.csv"));
    }

    @Test
    void resumesTrainingThatShufflesAndHasTextLabels() throws IOException {
      assertThat(ingot("job", at("train-kinds.conf")))
          .contains("epoch 1")
          .doesNotContain("epoch 0");
      assertResults("kinds", "kinds_epoch1.model", List.of("dense"));
    }
  }

  private boolean isFirstRelease() {
    return release.endsWith("0.1.0");
  }

  /** Compiles a jar again, as its owner must after an upgrade. Any other model opens as it is. */
  private String current(String model) {
    if (!model.endsWith(".jar")) {
      return model;
    }
    ingot("compile", at(model), "-o", at("new-" + model));
    return "new-" + model;
  }

  private void assertResults(String expected, String model, List<String> inputs, String... flags)
      throws IOException {
    List<String> words = new ArrayList<>(List.of("run", at(model), "--output-dir", at("now")));
    inputs.forEach(input -> words.add("--input=" + input + "=" + at("inputs/" + input + ".npy")));
    words.addAll(List.of(flags));
    ingot(words.toArray(String[]::new));
    try (Stream<Path> files = Files.list(folder.resolve("results").resolve(expected))) {
      assertThat(files.toList())
          .isNotEmpty()
          .allSatisfy(
              then -> {
                Tensor now = Npy.read(folder.resolve("now").resolve(then.getFileName()));
                assertThat(Tolerance.standard().mismatch(Npy.read(then), now)).isEmpty();
              });
    }
  }

  private String result(String name) throws IOException {
    return Files.readString(folder.resolve("results").resolve(name));
  }

  private String at(String name) {
    return folder.resolve(name).toString();
  }

  private String table(String... words) {
    return ingot(
        Stream.of(new String[] {"table"}, words, new String[] {"--tables", at("live.tables")})
            .flatMap(Stream::of)
            .toArray(String[]::new));
  }

  private static String ingot(String... words) {
    StringWriter out = new StringWriter();
    StringWriter err = new StringWriter();
    assertThat(Main.run(new PrintWriter(out), new PrintWriter(err), words))
        .as("%s%s", out, err)
        .isZero();
    return out.toString();
  }
}
