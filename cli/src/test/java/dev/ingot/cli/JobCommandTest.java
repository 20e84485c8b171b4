package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.executor.Progress;
import dev.ingot.tensor.AtomicFile;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

class JobCommandTest {
  private static final int FILES = 60;

  @TempDir Path folder;

  private final StringWriter out = new StringWriter();
  private final StringWriter err = new StringWriter();

  @BeforeEach
  void writeModel() {
    write(
        "model.ir",
        "graph net(x: f32[n, 2]) -> (y) {\n param w: f32[4, 2] = glorot(seed=1)\n y = tanh(linear(x, w))\n}");
    write(
        "feed.conf",
        "multi_slot_desc { slots { name: 'x' type: 'float' is_dense: true is_used: true } }");
  }

  @Test
  void printsTheSummaryAsItsResultAndAllElseBesideIt() {
    write("list", "a");
    write("a", "2 0 0\n2 0 0\n");
    assertThat(run(job("out", "max_epoch: 2"), "--dim", "n=4")).isZero();
    assertThat(out).hasToString("scoring: 2 examples in 1 file, mean y 0.00000\n");
    assertThat(err.toString())
        .contains("max_epoch has no effect in a scoring job", "batches have the size 4")
        .containsPattern("scoring: 100%, 2 examples, [\\d,]+/s, 0:00:00 left");
    assertThat(folder.resolve("out/a")).hasContent("0.0\t0.0\t0.0\t0.0\n".repeat(2));
  }

  @Test
  void badInputEndsWithItsPlaceAndNoStackTrace() {
    write("list", "a");
    write("a", "2 0 0\n0\n");
    assertThat(run(job("out", ""))).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(run(job("out", ""), "--spark", "local")).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(run(job("out", ""), "--gradient", "y")).isEqualTo(ExitStatus.BAD_INPUT);
    assertThat(err.toString().lines())
        .containsExactly(
            folder.resolve("a") + ":2: slot x: expected a count of 1 or more, but found \"0\"",
            "--spark needs ingot-spark and Spark on the class path",
            "--gradient is not for jobs; the train block names a job's loss");
  }

  @Test
  void redrawsOneLineOnATerminal() {
    try (JobConsole console = new JobConsole(new PrintWriter(out), new PrintWriter(err), true)) {
      console.progress(new Progress("a", 1000, 0.5, Duration.ofSeconds(1)));
      console.progress(new Progress("a", 2, 1, Duration.ofSeconds(1)));
    }
    assertThat(err)
        .hasToString(
            "\ra: 50%, 1,000 examples, 1,000/s, 0:00:01 left\ra: 100%, 2 examples, 2/s, 0:00:00 left       \n");
  }

  /**
   * A kill at a time drawn from the whole run would nearly always hit the JVM's start. So they fall
   * in turn within 5 ms of a result's appearing, as its receipt is written, and anywhere in a file.
   */
  @Test
  @EnabledIfSystemProperty(named = "ingot.kills", matches = "\\d+")
  void endsWithTheSameFilesHoweverOftenItIsKilled() throws IOException, InterruptedException {
    Random random = new Random(Long.getLong("ingot.seed", 1));
    writeData(random);
    assertThat(run(job("whole", "on_bad_line: SET_ASIDE"))).isZero();
    Map<String, String> expected = digests("whole");
    Path job = job("killed", "on_bad_line: SET_ASIDE");
    for (int kill = 0; kill < Integer.getInteger("ingot.kills"); kill++) {
      Set<String> earlier = digests("killed").keySet();
      Process process = start(job);
      try {
        while (process.isAlive()
            && !hasNewFile(earlier, kill % 2 == 0 ? "killed" : "killed/.ingot/partial")) {
          Thread.sleep(1);
        }
        Thread.sleep(random.nextInt(kill % 2 == 0 ? 5 : 300));
        assertThat(process.isAlive()).as("the job is still running at kill %d", kill).isTrue();
      } finally {
        process.destroyForcibly().waitFor();
      }
      Map<String, String> visible = digests("killed");
      visible.keySet().removeIf(name -> name.startsWith(".ingot"));
      assertThat(expected.entrySet()).containsAll(visible.entrySet());
    }
    assertThat(run(job)).isZero();
    assertThat(out.toString()).contains("finished earlier");
    assertThat(digests("killed")).isEqualTo(expected);
    System.out.print(out);
  }

  private void writeData(Random random) {
    StringJoiner list = new StringJoiner("\n");
    for (int file = 0; file < FILES; file++) {
      list.add("part-" + file);
      write(
          "part-" + file,
          random
              .ints(50_000, 0, 10_000)
              .mapToObj(x -> x == 0 ? "bad\n" : "2 0." + x + " -0." + x / 7 + "\n")
              .collect(Collectors.joining()));
    }
    write("list", list.toString());
  }

  private boolean hasNewFile(Set<String> earlier, String within) {
    File[] files = folder.resolve(within).toFile().listFiles(File::isFile);
    Path root = folder.resolve("killed");
    return files != null
        && Stream.of(files)
            .anyMatch(file -> !earlier.contains(root.relativize(file.toPath()).toString()));
  }

  private Map<String, String> digests(String name) throws IOException {
    Path root = Files.createDirectories(folder.resolve(name));
    try (Stream<Path> files = Files.walk(root)) {
      return files
          .filter(Files::isRegularFile)
          .collect(
              Collectors.toMap(file -> root.relativize(file).toString(), JobCommandTest::sha256));
    }
  }

  private static String sha256(Path file) {
    try {
      return HexFormat.of()
          .formatHex(MessageDigest.getInstance("SHA-256").digest(Files.readAllBytes(file)));
    } catch (IOException | NoSuchAlgorithmException e) {
      throw new AssertionError(e);
    }
  }

  static Process start(Path job) throws IOException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    return new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            Main.class.getName(),
            "job",
            job.toString())
        .redirectErrorStream(true)
        .redirectOutput(Redirect.DISCARD)
        .start();
  }

  private Path job(String results, String more) {
    write(
        "job.conf",
        """
        base_param {
          thread_num: 2 filelist: "list" datafeed_class: "MultiSlotDataFeed" init_prog_file: "model.ir"
          inspect_var_name: "y" %s
        }
        data_feed_file: "feed.conf"
        score { path: "%s" }
        """
            .formatted(more, results));
    return folder.resolve("job.conf");
  }

  private int run(Path job, String... flags) {
    String[] args =
        Stream.concat(Stream.of("job", job.toString()), Stream.of(flags)).toArray(String[]::new);
    return Main.run(new PrintWriter(out), new PrintWriter(err), args);
  }

  private void write(String name, String text) {
    AtomicFile.write(folder.resolve(name), text);
  }
}
