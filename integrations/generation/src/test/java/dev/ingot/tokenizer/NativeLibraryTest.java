package dev.ingot.tokenizer;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.Natives;
import dev.ingot.tensor.IngotException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

/** Loading in a JVM that has no temporary folder. */
@EnabledOnOs(OS.LINUX)
class NativeLibraryTest {
  @Test
  void unpackedLibraryNeedsNoWritableFolder(@TempDir Path folder) throws Exception {
    Natives.unpack(folder);

    assertThat(loadFrom(folder.toString())).contains("has loaded");
  }

  @Test
  void saysHowToUnpackIt() throws Exception {
    assertThat(loadFrom("")).contains("/proc/none: cannot be written", "dev.ingot.runtime.Natives");
  }

  private static String loadFrom(String folder) throws Exception {
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Djava.io.tmpdir=/proc/none",
                "-Dingot.natives=" + folder,
                "-cp",
                System.getProperty("java.class.path"),
                Loads.class.getName())
            .redirectErrorStream(true)
            .start();
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }

  static final class Loads {
    private Loads() {}

    public static void main(String[] args) {
      try {
        NativeLibrary.get();
        System.out.println("has loaded");
      } catch (IngotException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }
}
