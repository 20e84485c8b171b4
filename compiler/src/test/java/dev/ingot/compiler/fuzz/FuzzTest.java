package dev.ingot.compiler.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the {@link Fuzzer} in a JVM of its own with a small heap. For a long run, give {@code
 * -Dingot.mutants=100000}, and {@code -Dingot.models=FOLDER} to add ONNX files to the corpus.
 *
 * <p>Four mutants in five keep to their format's structure, and the fifth is damaged bytewise. An
 * accepted model goes through every pass to Java source, one in ten for the GPU. One in 50, or one
 * in ten in a run of under 10,000, is also compiled and, unless it is large, run.
 */
class FuzzTest {
  private static final long MUTANTS = Long.getLong("ingot.mutants", 500);

  /** A short run compiles a larger share, or it might by chance compile none. */
  private static final int RUNS_ONE_IN = MUTANTS < 10_000 ? 10 : 50;

  @Test
  void everyMutantGivesAResultOrAClearError(@TempDir(cleanup = CleanupMode.ON_SUCCESS) Path scratch)
      throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                // The optimising JIT costs such varied work more than it saves.
                "-XX:TieredStopAtLevel=1",
                "-Dingot.runsOneIn=" + RUNS_ONE_IN,
                "-cp",
                System.getProperty("java.class.path"),
                Fuzzer.class.getName(),
                scratch.toString(),
                System.getProperty("ingot.firstSeed", "0"),
                Long.toString(MUTANTS)));
    if (System.getProperty("ingot.models") != null) {
      command.add(System.getProperty("ingot.models"));
    }
    Process fuzzer = new ProcessBuilder(command).redirectErrorStream(true).start();
    String report = new String(fuzzer.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    System.out.print(report);

    assertThat(fuzzer.waitFor()).as(report).isZero();
    if (MUTANTS >= 500) {
      // Mutants that all stopped at the parser would prove little.
      for (Mutant.Kind kind : Mutant.Kind.values()) {
        assertThat(report).containsPattern(kind + " \\{UNREAD=.*ACCEPTED=");
      }
      assertThat(report).contains("RAN=");
    }
  }
}
