package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.jna.NativeLibrary;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bytedeco.javacpp.Loader;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** OpenMP reads its variables once, so each case has a JVM of its own. */
@EnabledOnOs(OS.LINUX)
class OpenMpVariablesTest {
  private static String undisturbed;

  @BeforeAll
  static void runWithoutVariables() throws Exception {
    undisturbed = ChildJvm.run(List.of(), Map.of(), Multiplies.class);
    assertThat(undisturbed).contains("result", "Cpus_allowed_list");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "OMP_THREAD_LIMIT=1",
        "OMP_THREAD_LIMIT=3 OMP_NUM_THREADS=2,2 OMP_NESTED=true OMP_SCHEDULE=dynamic",
        "OMP_DYNAMIC=true",
        "OMP_MAX_ACTIVE_LEVELS=0",
        "OMP_STACKSIZE=1000000G",
        "GOMP_STACKSIZE=16 OMP_DISPLAY_ENV=true OMP_NUM_THREADS=none",
        "OMP_PROC_BIND=true",
        "OMP_PLACES=threads ONEDNN_DEFAULT_FPMATH_MODE=any",
        "GOMP_CPU_AFFINITY=0"
      })
  void changeNoBitOfResultAndPinNoThread(String variables) throws Exception {
    Map<String, String> environment =
        Stream.of(variables.split(" "))
            .map(variable -> variable.split("="))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1]));

    assertThat(ChildJvm.run(List.of(), environment, Multiplies.class)).isEqualTo(undisturbed);
  }

  @Test
  void changeNoResultThroughRuntimeThatWasLoadedBefore(@TempDir Path folder) throws Exception {
    String resource = "/org/bytedeco/dnnl/" + Loader.getPlatform() + "/libgomp.so.1";
    Path copy = folder.resolve("libgomp.so.1");
    Files.copy(Loader.cacheResource(getClass(), resource).toPath(), copy);
    Map<String, String> environment =
        Map.of("LD_PRELOAD", copy.toString(), "OMP_DYNAMIC", "true", "OMP_MAX_ACTIVE_LEVELS", "0");

    assertThat(ChildJvm.run(List.of(), environment, Multiplies.class)).isEqualTo(undisturbed);
  }

  /**
   * Prints a product's bits with JIT kernels and without, and the cores that its threads may use.
   */
  static final class Multiplies {
    private Multiplies() {}

    public static void main(String[] args) throws IOException {
      RandomTensors random = new RandomTensors(1);
      List<Tensor> inputs = List.of(random.next(F32, 128, 256), random.next(F32, 256, 128));
      for (String jitKernels : List.of("true", "false")) {
        System.setProperty(HostMachine.JIT_PROPERTY, jitKernels);
        Run run =
            Run.of(
                inputs,
                ModelLoader.weights(List.of()),
                4,
                k -> k.output(k.matmul(k.input(0), k.input(1)).as("y")));
        System.out.println("result " + Arrays.hashCode(run.result().toFloatArray()));
      }
      try (Stream<String> status = Files.lines(Path.of("/proc/thread-self/status"))) {
        status.filter(line -> line.startsWith("Cpus_allowed_list")).forEach(System.out::println);
      }
      // Other native code and child processes must still find every variable.
      System.getenv().keySet().stream()
          .filter(name -> getenv(name) == null)
          .forEach(name -> System.out.println("lost " + name));
    }

    private static String getenv(String name) {
      return NativeLibrary.getProcess()
          .getFunction("getenv")
          .invokeString(new Object[] {name}, false);
    }
  }
}
