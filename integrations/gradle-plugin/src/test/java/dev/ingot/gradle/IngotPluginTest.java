package dev.ingot.gradle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.api.io.TempDir;

/** Builds {@code src/it/consumer}, a modular application, with the Gradle at INGOT_GRADLE. */
@EnabledIfEnvironmentVariable(named = "INGOT_GRADLE", matches = ".+")
class IngotPluginTest {
  /** Takes Ingot's artifacts from this build, whatever the user has installed. */
  private static final String INIT_SCRIPT =
      """
      def staged = { repositories ->
        repositories.exclusiveContent {
          forRepository { repositories.maven { url = '%s' } }
          filter { includeGroup 'dev.ingot' }
        }
      }
      beforeSettings { staged(it.pluginManagement.repositories) }
      allprojects { staged(repositories) }
      """;

  private final Path build = Path.of(System.getProperty("ingot.build"));

  @TempDir Path scratch;
  private Path project;

  @BeforeEach
  void copyTheProject() throws Exception {
    project = scratch.resolve("with a space");
    FileUtils.copyDirectory(new File("src/it/consumer"), project.toFile());
    AtomicFile.write(
        build.resolve("gradle-home/init.gradle"),
        INIT_SCRIPT.formatted(build.resolve("it-repository").toUri()));
    AtomicFile.write(
        project.resolve("gradle.properties"),
        """
        org.gradle.jvmargs=-Xmx768m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC
        org.gradle.daemon.idletimeout=60000
        """);
    setWeight(2);
  }

  /** This stops only the daemon of the test's own Gradle home. */
  @AfterEach
  void stopGradle() throws Exception {
    gradle(0, "--stop");
  }

  /** It is one story, since each new project costs Gradle many seconds. */
  @Test
  void buildsAProjectAndFollowsItsChanges() throws Exception {
    assertThat(gradle(0, "run"))
        .contains("f32[2, 3] [-12.0, -30.0]")
        .containsPattern("dnnl-.*-windows-x86_64.jar")
        .containsPattern("dnnl-.*-linux-arm64.jar")
        .doesNotContain("ingot-compiler");

    setWeight(3);
    Path spare = project.resolve("build/generated/ingot/java/models/Spare.java");
    assertThat(spare).content().contains("f32[2]");
    assertThat(gradle(0, "run")).contains("[-18.0, -45.0]");
    assertThat(gradle(0, "run")).contains(":generateModels UP-TO-DATE");
    setWeight(1);
    assertThat(gradle(0, "run")).contains("[-6.0, -15.0]");

    Files.delete(project.resolve("src/main/models/spare.ir"));
    addModelWithATypicalSize();
    assertThat(gradle(0, "installDist", "-PjavacppPlatform=macosx-arm64")).contains("SUCCESSFUL");
    assertThat(project.resolve("build/resources/main/models"))
        .isDirectoryContaining("glob:**.plan");
    assertThat(spare).doesNotExist();
    assertThat(project.resolve("build/resources/main/models/Spare.weights")).doesNotExist();
    assertThat(project.resolve("build/install/with a space/lib").toFile().list())
        .filteredOn(jar -> jar.matches(".*-(android|ios|linux|macosx|windows)-.*"))
        .hasSize(3)
        .allMatch(jar -> jar.endsWith("-macosx-arm64.jar"));

    Path wrong = project.resolve("src/main/models/wrong.ir");
    AtomicFile.write(wrong, "graph g(x: f32[n]) -> (y) {\n  y = rellu(x)\n}");
    assertThat(gradle(1, "run")).contains("wrong.ir:2:");
  }

  private void addModelWithATypicalSize() throws IOException {
    AtomicFile.write(
        project.resolve("src/main/models/wide.ir"),
        """
        graph wide(x: f32[batch, length, 64]) -> (y) {
          param w: f32[64, 1100] = glorot(seed=1)
          y = matmul(x, w)
        }
        """);
    Files.writeString(
        project.resolve("build.gradle.kts"),
        "ingot { model(\"wide.ir\") { typicalDims.put(\"length\", 5) } }",
        StandardOpenOption.APPEND);
  }

  private void setWeight(float value) {
    Npy.write(project.resolve("weights/w.npy"), Tensor.of(new float[] {value}, 1));
  }

  private String gradle(int status, String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.addAll(List.of(System.getenv("INGOT_GRADLE"), "--console=plain"));
    command.addAll(List.of("--configuration-cache", "--warning-mode=fail"));
    command.addAll(List.of("--gradle-user-home", build.resolve("gradle-home").toString()));
    command.addAll(List.of(arguments));
    Path log = scratch.resolve("log");
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(project.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    Process process = builder.start();
    process.getOutputStream().close();
    if (!process.waitFor(10, TimeUnit.MINUTES)) {
      process.destroyForcibly();
    }
    assertThat(process.waitFor()).as(Files.readString(log)).isEqualTo(status);
    return Files.readString(log);
  }
}
