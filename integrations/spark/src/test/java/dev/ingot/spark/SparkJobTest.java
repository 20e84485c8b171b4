package dev.ingot.spark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.Summary;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Random;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SparkJobTest {
  private static final JobOptions QUIET = JobOptions.defaults().withListener(new JobListener() {});
  private static final int FILES = 5;

  @TempDir Path folder;

  @BeforeEach
  void writeJob() {
    LocalSpark.session();
    write(
        "model.ir",
        """
        graph net(x: f32[n, 2]) -> (p) {
          param w: f32[3, 2] = glorot(seed=1)
          p = softmax(linear(x, w), axis=1)
        }
        """);
    write(
        "feed.conf",
        "multi_slot_desc { slots { name: 'x' type: 'float' is_dense: true is_used: true } }");
    StringJoiner list = new StringJoiner(" ");
    Random random = new Random(1);
    for (int file = 0; file < FILES; file++) {
      list.add("part-" + file);
      write(
          "part-" + file,
          Stream.generate(() -> "2 " + random.nextFloat() + " " + random.nextGaussian() + "\n")
              .limit(500)
              .collect(Collectors.joining("", "", file == 3 ? "2 1\n" : "")));
    }
    write("list", list.toString());
  }

  @Test
  void givesTheFilesOfALocalJobAndResumesLikeIt() throws IOException {
    Summary local = run("local", "SET_ASIDE", QUIET);
    Summary onSpark = run("spark", "SET_ASIDE", QUIET.withSpark(LocalSpark.MASTER));
    assertThat(onSpark.toString())
        .isEqualTo(local.toString())
        .contains("2,500 examples", "1 line set aside");
    assertThat(contents("spark"))
        .containsKeys("part-4", "_set_aside/part-3")
        .isEqualTo(contents("local"));

    Files.delete(folder.resolve("local/part-1"));
    assertThat(run("local", "SET_ASIDE", QUIET.withSpark(LocalSpark.MASTER)).resumed())
        .isEqualTo(FILES - 1);
    assertThat(contents("local")).isEqualTo(contents("spark"));
  }

  @Test
  void aBadLineStopsTheJobWithItsPlace() {
    assertThatThrownBy(() -> run("out", "STOP", QUIET.withSpark(LocalSpark.MASTER)))
        .isInstanceOf(IngotException.class)
        .hasMessage(
            folder.resolve("part-3") + ":501: slot x: the line ends after 1 of its 2 values");
    assertThat(folder.resolve("out/part-3")).doesNotExist();
    assertThatThrownBy(() -> run("other", "STOP", QUIET.withSpark("local[7]")))
        .hasMessageEndingWith("so a job cannot run on local[7]");
  }

  @Test
  void triesATaskAgainWhoseReadHasFailed() throws IOException {
    assumeTrue(LocalSpark.MASTER.startsWith("local["), "the executor must be in this process");
    run("local", "SET_ASIDE", QUIET);
    write("list", "part-0");
    Hiccup.hideFromFirstAttempt(folder.resolve("part-0"));

    run("spark", "STOP", QUIET.withSpark(LocalSpark.MASTER));

    assertThat(Hiccup.isOver()).isTrue();
    assertThat(folder.resolve("spark/part-0"))
        .hasSameBinaryContentAs(folder.resolve("local/part-0"));
  }

  @Test
  void listensOnLoopbackAndHasNoWebPage() {
    var context = LocalSpark.session().sparkContext();
    assertThat(context.uiWebUrl().isEmpty()).isTrue();
    assertThat(context.env().rpcEnv().address().host()).isEqualTo("127.0.0.1");
  }

  private Summary run(String out, String onBadLine, JobOptions options) {
    write(
        "job.conf",
        """
        base_param {
          filelist: "list" datafeed_class: "MultiSlotDataFeed" init_prog_file: "model.ir"
          inspect_var_name: "x" on_bad_line: %s
        }
        data_feed_file: "feed.conf"
        score { path: "%s" }
        """
            .formatted(onBadLine, out));
    return Job.parse(folder.resolve("job.conf"), options).run().get(0);
  }

  private void write(String name, String text) {
    AtomicFile.write(folder.resolve(name), text);
  }

  private Map<String, String> contents(String name) throws IOException {
    Path root = folder.resolve(name);
    Map<String, String> contents = new TreeMap<>();
    try (Stream<Path> files = Files.walk(root)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        contents.put(root.relativize(file).toString(), Files.readString(file));
      }
    }
    return contents;
  }
}
