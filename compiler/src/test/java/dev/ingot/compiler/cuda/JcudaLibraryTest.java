package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.JcudaLibrary;
import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.tensor.IngotException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Where JCuda's native library comes from, in child JVMs under the stand-in driver. */
@ExtendWith(StandIn.class)
class JcudaLibraryTest {
  /** Prints the first GPU's capability, or why there is none. */
  static final class Child {
    private Child() {}

    public static void main(String[] args) {
      try {
        System.out.print("sm_" + Gpu.capabilityOf(0));
      } catch (IngotException refused) {
        System.out.print(refused.getMessage());
      }
    }
  }

  @Test
  void ignoresTheSharedTemporaryFolderAndRepairsItsCache(
      @TempDir Path temporary, @TempDir Path cache) throws Exception {
    Path planted = new JcudaLibrary().unpackInto(temporary).get(0);
    Files.writeString(planted, "no library");
    assertThat(run(cache, "-Djava.io.tmpdir=" + temporary)).isEqualTo("sm_80");

    try (Stream<Path> files = Files.walk(cache)) {
      Files.writeString(
          files.filter(file -> file.endsWith(planted.getFileName())).findFirst().orElseThrow(),
          "damaged");
    }
    assertThat(run(cache, "-Djava.io.tmpdir=/proc/none")).isEqualTo("sm_80");
  }

  @Test
  void doesNotBlameTheDriverForADamagedCopy(@TempDir Path natives) throws Exception {
    JnaLoader.unpackInto(natives);
    Files.writeString(new JcudaLibrary().unpackInto(natives).get(0), "damaged");
    assertThat(run(natives, "-Dingot.natives=" + natives))
        .startsWith("JCuda's native library cannot be loaded")
        .contains(natives.toString());
  }

  private static String run(Path cache, String option) throws Exception {
    ProcessBuilder child =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            option,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Child.class.getName());
    child.environment().put("LD_LIBRARY_PATH", StandIn.folder());
    child.environment().put("XDG_CACHE_HOME", cache.toString());
    Process process = child.redirectError(ProcessBuilder.Redirect.DISCARD).start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(printed).isZero();
    return printed;
  }
}
