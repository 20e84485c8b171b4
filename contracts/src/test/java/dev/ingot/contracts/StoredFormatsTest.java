package dev.ingot.contracts;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.cli.Main;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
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
    assertResults("net", model, List.of("x"));
  }

  @Test
  void offloadsAJarAsAFileOfSettingsSays() throws IOException {
    assertResults("net", "net.jar", List.of("x"), "--offload", at("disk.json"));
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
    assertResults("small", "small-tuned.jar", List.of("dense"));
  }

  @Test
  void runsAJarForAGpuWithOrWithoutOne() throws IOException {
    assertResults("small", "small-cuda.jar", List.of("dense"), "--cpu-fallback");
  }

  @Test
  void runsNoClassOnTheWeightsOfAJarThatHasReplacedItsOwn() throws Exception {
    Path jar = folder.resolve("clicks.jar");
    try (URLClassLoader loader = new URLClassLoader(new URL[] {jar.toUri().toURL()})) {
      Method load = loader.loadClass("models.Clicks").getMethod("load");
      ((Model) load.invoke(null)).close();
      ((Model) load.invoke(null)).close();
      ingot("job", at("train.conf"));
      ingot("compile", at("clicks_epoch1.model"), "-o", at("clicks.jar"));
      assertThatThrownBy(() -> load.invoke(null))
          .cause()
          .hasMessageContaining("of models.Clicks: does not belong to this class");
    }
  }

  @Test
  void overwritesNoCheckpointAfterAChangeAndGoesOnFromIt() throws IOException {
    Path job = folder.resolve("train.conf");
    String changed = Files.readString(job).replace("learning_rate: 0.1", "learning_rate: 0.2");
    Files.writeString(job, changed);
    StringWriter text = new StringWriter();
    assertThat(Main.run(new PrintWriter(text), new PrintWriter(text), "job", job.toString()))
        .isEqualTo(2);
    String start = "init_model_file: \"./clicks_epoch0.model\"";
    assertThat(text.toString()).contains(start);
    Files.writeString(job, changed.replace("max_epoch", start + " max_epoch"));
    assertThat(ingot("job", job.toString())).contains("epoch 1").doesNotContain("epoch 0");
    assertThat(folder.resolve("clicks_epoch0.model"))
        .hasSameBinaryContentAs(release.resolve("clicks_epoch0.model"));
  }

  @Test
  void showsTheGraphOfAJar() {
    assertThat(ingot("inspect", at("net.jar"))).contains("|> pow(_, 2)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"clicks_epoch0.model", "clicks.jar"})
  void servesWhatWasTrained(String model) throws IOException {
    assertResults("epoch0", model, List.of("dense", "ids"));
  }

  @Test
  void resumesTrainingWithTheOptimisersState() throws IOException {
    assertThat(ingot("job", at("train.conf"))).contains("epoch 1").doesNotContain("epoch 0");
    assertResults("epoch1", "clicks_epoch1.model", List.of("dense", "ids"));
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
