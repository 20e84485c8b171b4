package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Where native libraries come from, and what runs without them. Each case has its own JVM. */
@EnabledOnOs(OS.LINUX)
class NativesTest {
  private static final String PRODUCT = "product [7.0, 10.0, 15.0, 22.0]";

  /** Nobody can make a folder there, not even root. */
  private static final String NOWHERE = "-Duser.home=/proc/none -Djava.io.tmpdir=/proc/none";

  @Test
  void unpackedLibrariesNeedNoWritableFolder(@TempDir Path folder) throws Exception {
    Natives.unpack(folder);

    assertThat(run(NOWHERE + " -Dingot.natives=" + folder))
        .contains("at first: []", PRODUCT, folder + "/libdnnl", folder + "/libgomp")
        .doesNotContain("cannot be loaded");
  }

  @Test
  void loadSaysThatNoFolderIsWritable() throws Exception {
    assertThat(run(NOWHERE))
        .contains("refused: JNA's native library cannot be loaded: there is no writable folder")
        .contains("dev.ingot.runtime.Natives FOLDER")
        .doesNotContain("\tat ");
  }

  @Test
  void temporaryFolderServesWhereTheHomeAllowsNoExecution(@TempDir Path home, @TempDir Path spare)
      throws Exception {
    String options = "-Duser.home=%s -Djava.io.tmpdir=%s".formatted(home, spare);

    assertThat(run(withoutExecutionIn(home), options))
        .contains(PRODUCT, "oneDNN cannot be loaded", "the folder " + home, "noexec");
    assertThat(spare).isEmptyDirectory();
  }

  @Test
  void loadSaysThatNoFolderAllowsExecution(@TempDir Path folder) throws Exception {
    assertThat(run(withoutExecutionIn(folder), "-Duser.home=/proc/none -Djava.io.tmpdir=" + folder))
        .contains("refused: ", "the folder " + folder + " does not allow execution")
        .doesNotContain("glibc");
  }

  @Test
  void modelRunsWithoutOneDnnAndPlanSaysWhy() throws Exception {
    assertThat(run(classPathWithout(".*/dnnl-[^/]*linux[^/]*")))
        .contains(PRODUCT)
        .contains(
            "fallback: slower than with oneDNN, which cannot be loaded: the class path lacks the native jar of org.bytedeco:dnnl");
  }

  @Test
  void modelRunsWithoutAnyJarOfOneDnn() throws Exception {
    assertThat(run(classPathWithout(".*/org/bytedeco/.*")))
        .contains(PRODUCT, "the class path lacks the jar of org.bytedeco.");
  }

  private static String classPathWithout(String jars) {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator, -1))
        .filter(jar -> !jar.matches(jars))
        .collect(Collectors.joining(File.pathSeparator, "-Djava.class.path=", ""));
  }

  /** Returns the start of a command to which alone {@code folder} is a noexec mount. */
  private static List<String> withoutExecutionIn(Path folder) throws Exception {
    String script = "unshare -rm bash -c 'mount -t tmpfs -o noexec none \"$0\" && \"$@\"' \"$@\"";
    List<String> wrapper = List.of("bash", "-c", script, "-", folder.toString());
    List<String> trial = Stream.concat(wrapper.stream(), Stream.of("true")).toList();
    assumeTrue(new ProcessBuilder(trial).start().waitFor() == 0, "this user cannot mount");
    return wrapper;
  }

  private static String run(String options) throws Exception {
    return run(List.of(), options);
  }

  private static String run(List<String> wrapper, String options) throws Exception {
    Map<String, String> environment = Map.of("_JAVA_OPTIONS", options, "XDG_CACHE_HOME", "");
    return ChildJvm.run(wrapper, environment, Multiplies.class);
  }

  /** Runs a JIT kernel and then a primitive, and lists oneDNN's libraries after each. */
  static final class Multiplies {
    private Multiplies() {}

    public static void main(String[] args) throws IOException {
      Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2);
      try {
        Run.of(k -> k.softmax(k.input(0), 1).as("y"), x);
      } catch (IngotException refusal) {
        System.out.println("refused: " + refusal.getMessage());
        return;
      }
      System.out.println("at first: " + mappedLibraries());
      System.setProperty(HostMachine.JIT_PROPERTY, "false");
      Run run = Run.of(k -> k.matmul(k.input(0), k.input(0)).as("y"), x);
      System.out.println("product " + Arrays.toString(run.result().toFloatArray()));
      run.steps().forEach(step -> System.out.println(step.reasons()));
      System.out.println("at last: " + mappedLibraries());
    }

    private static List<String> mappedLibraries() throws IOException {
      return Files.readAllLines(Path.of("/proc/self/maps")).stream()
          .filter(line -> line.contains("/libdnnl") || line.contains("/libgomp"))
          .map(line -> line.substring(line.indexOf('/')))
          .distinct()
          .toList();
    }
  }
}
