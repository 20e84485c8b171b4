package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.tensor.AtomicFile;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrainCommandTest {
  private static final int EPOCHS = 6;

  @TempDir Path folder;
  private final StringWriter out = new StringWriter();

  /** The frozen parameter makes a save long enough to be interrupted. */
  private String job(String results) {
    AtomicFile.write(
        folder.resolve("model.ir"),
        """
        graph net(x: f32[n, 2]) -> (loss, ballast) {
          trainable param w: f32[1, 2] = ones
          param ballast: f32[1000000] = ones
          loss = squared_error(linear(x, w), 1)
        }
        """);
    AtomicFile.write(folder.resolve("list"), "data.csv");
    AtomicFile.write(folder.resolve("data.csv"), "x0,x1\n1,2\n0,3\n");
    AtomicFile.write(
        folder.resolve("job.conf"),
        """
        base_param {
          max_epoch: %d filelist: "list" datafeed_class: "CsvDataFeed" init_prog_file: "model.ir"
          model_path: "%s" model_prefix: "m"
        }
        train { loss: "loss" optimizer: ADAM }
        """
            .formatted(EPOCHS, results));
    return folder.resolve("job.conf").toString();
  }

  private int run(String... args) {
    return Main.run(new PrintWriter(out), new PrintWriter(out), args);
  }

  @Test
  void endsWithTheSameCheckpointAfterAKillDuringASave() throws Exception {
    Path offload =
        Files.writeString(
            folder.resolve("offload.json"),
            "{\"offload_optimizer\": {\"device\": \"nvme\", \"nvme_path\": \"scratch\"}}");
    assertThat(run("job", job("whole"), "--offload", offload.toString())).as("%s", out).isZero();
    assertThat(out.toString()).contains("epoch 0: 2 examples in 1 file, mean loss 4.00000");
    assertThat(folder.resolve("scratch")).isEmptyDirectory();

    Process process = JobCommandTest.start(Path.of(job("killed")));
    try {
      while (process.isAlive() && !isInALaterSave(folder.resolve("killed"))) {
        Thread.sleep(1);
      }
    } finally {
      process.destroyForcibly();
    }
    assertThat(process.waitFor()).as("the status of a job that was killed").isNotZero();
    List<String> names =
        IntStream.range(0, EPOCHS).mapToObj(epoch -> "m_epoch" + epoch + ".model").toList();
    assertThat(names)
        .filteredOn(name -> Files.exists(folder.resolve("killed").resolve(name)))
        .isNotEmpty()
        .allSatisfy(name -> assertAsUndisturbed(name));

    assertThat(run("job", job("killed"))).isZero();
    assertThat(folder.resolve("killed").toFile().list())
        .containsExactlyInAnyOrderElementsOf(names)
        .allSatisfy(name -> assertAsUndisturbed(name));
  }

  private static boolean isInALaterSave(Path out) {
    return Files.exists(out.resolve("m_epoch0.model"))
        && Stream.of(out.toFile().list()).anyMatch(name -> name.endsWith(".partial"));
  }

  private void assertAsUndisturbed(String name) throws IOException {
    assertThat(
            Files.mismatch(
                folder.resolve("killed").resolve(name), folder.resolve("whole").resolve(name)))
        .as(name)
        .isEqualTo(-1);
  }

  @Test
  void overwritesTheCheckpointsOfOtherDataOnlyIfAsked() {
    assertThat(run("job", job("out"))).isZero();
    AtomicFile.write(folder.resolve("other.csv"), "x0,x1\n5,6\n");
    String job = job("out");
    AtomicFile.write(folder.resolve("list"), "other.csv");
    assertThat(run("job", job)).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(out.toString()).contains("other data", "--overwrite").doesNotContain("1 example ");
    assertThat(run("job", job, "--overwrite")).isZero();
    assertThat(out.toString()).contains("epoch 0: 1 example ");
  }

  @Test
  void refusesAWorkerThatTheJobHasNot() {
    assertThat(run("job", job("out"), "--worker", "1")).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(out.toString()).contains("--worker must be below the number of workers, which is 1");
  }
}
