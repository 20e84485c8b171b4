package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.Folder;
import dev.ingot.executor.Summary;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What becomes of two epochs' checkpoints when a job is run again. */
class CheckpointHistoryTest {
  private static final String ADAM = "optimizer: ADAM learning_rate: 0.05";
  private static final String FASTER = "optimizer: ADAM learning_rate: 0.5";

  private Folder folder;
  private Path last;
  private byte[] trained;

  @BeforeEach
  void train(@TempDir Path root) throws IOException {
    folder = Jobs.clicks(root);
    Jobs.train(folder, "max_epoch: 2", ADAM, "");
    folder.run();
    last = folder.path("out/m_epoch1.model");
    trained = Files.readAllBytes(last);
  }

  @Test
  void takesCommentsAndLayoutForNoChange() throws IOException {
    String bias = "  param b: f32[1] = zeros\n";
    folder.write(
        "model.ir",
        ("\uFEFF# The click model.\n" + Jobs.MODEL)
            .replace("  p = ", "\n\tp=")
            .replace(", w, b)", ",\n w, b) # linear")
            .replace("\n", "\r\n"));
    Jobs.train(folder, "max_epoch: 2", "learning_rate: 5e-2 # the same\n optimizer: ADAM", "");
    Files.delete(last);
    assertThat(folder.parse().run()).map(Summary::pass).containsExactly("epoch 1");
    assertThat(last).hasBinaryContent(trained);

    folder.write("model.ir", Jobs.MODEL.replace(bias, "").replace("  logit =", bias + "logit ="));
    Jobs.train(folder, "max_epoch: 2 thread_num: 2", ADAM, "");
    assertThat(folder.parse().run()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "job.conf | 0.05     | 0.06     | other settings",
        "a        | 1 0 2    | 1 1 2    | other data",
        "model.ir | \"sum\"  | \"mean\" | another graph",
        "model.ir | seed=1   | seed=2   | another graph or other initial values",
        "model.ir | zeros    | ones     | another graph or other initial values"
      })
  void overwritesNothingAfterARealChange(String file, String from, String to, String difference) {
    folder.write(file, folder.read(file).replace(from, to));
    assertThat(folder.failure(folder::run))
        .contains("out/m_epoch1.model was trained with " + difference + ", and this job would");
    assertThat(last).hasBinaryContent(trained);
  }

  @Test
  void goesOnFromTheLastCheckpointAsItsMessageSays() {
    String start = "";
    for (int epoch = 2; epoch < 4; epoch++) {
      String changed = "optimizer: ADAM learning_rate: 0.0" + epoch;
      Jobs.train(folder, start.isEmpty() ? "max_epoch: 1" : start, changed, "");
      Matcher advice =
          Pattern.compile("set (init_model_file: \".*\") and a max_epoch of (\\d+)")
              .matcher(folder.failure(folder::run));
      assertThat(advice.find()).isTrue();
      start = advice.group(1) + " max_epoch: " + advice.group(2);
      Jobs.train(folder, start, changed, "");
      assertThat(folder.parse().run()).map(Summary::pass).containsExactly("epoch " + epoch);
      assertThat(folder.parse().run()).isEmpty();
    }
    assertThat(last).hasBinaryContent(trained);
    assertThat(Checkpoint.read(folder.path("out/m_epoch3.model")).manifest().steps())
        .isEqualTo(2 * Checkpoint.read(last).manifest().steps());
  }

  @Test
  void keepsALaterCheckpointOfAnotherJobThoughAnEarlierOneIsItsOwn() {
    Jobs.train(folder, "max_epoch: 1", FASTER, "");
    assertThat(folder.overwrite()).hasSize(1);
    Jobs.train(folder, "max_epoch: 2", FASTER, "");
    assertThat(folder.failure(folder::run)).contains("m_epoch1.model was trained with other");
    assertThat(last).hasBinaryContent(trained);
    assertThat(folder.overwrite()).map(Summary::pass).containsExactly("epoch 1");
  }

  @Test
  void mixesNoTwoCheckpointsThatHadOneName() throws IOException {
    Checkpoint read = Checkpoint.read(last);
    Files.move(folder.path("out/m_epoch0.model"), last, StandardCopyOption.REPLACE_EXISTING);
    assertThat(folder.failure(() -> read.readOptimizer(in -> in.readAllBytes())))
        .isEqualTo("out/m_epoch1.model: has been replaced since its parameters were read");
  }
}
