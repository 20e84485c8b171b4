package dev.ingot.runtime.dnnl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class OpenMpTest {
  /** It needs a JVM of its own, in which nothing else has loaded OpenMP. */
  @Test
  void keepsTheThreadCountThroughGarbageCollection() throws Exception {
    assumeTrue(Host.isa().isPresent(), "OpenMP is loaded with oneDNN on this system");
    Process process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                CollectsBeforeFirstPlan.class.getName())
            .redirectErrorStream(true)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(printed).contains("a team of 37.");
  }

  static final class CollectsBeforeFirstPlan {
    private CollectsBeforeFirstPlan() {}

    public static void main(String[] args) throws InterruptedException {
      OpenMp.useThreads(37);
      System.gc();
      // JNA cleans up on a thread of its own.
      Thread.sleep(100);
      System.out.println("a team of " + Team.size() + ".");
    }
  }
}
