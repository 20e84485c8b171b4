package dev.ingot.executor.score;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.executor.Folder;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.Progress;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ScoringTest {
  private Folder folder;

  @BeforeEach
  void start(@TempDir Path root) {
    folder = new Folder(root);
  }

  @Test
  void writesALineForEachLineAndLogsTheMean() {
    folder.job("thread_num: 2 batch_size: 2 inspect_var_name: 'loss'", "outputs: 'y' outputs: 'x'");
    folder.data("d/a", line(1) + line(2) + line(3), "d/b.gz", line(4), "d/empty", "");
    assertThat(folder.run()).hasToString("scoring: 4 examples in 3 files, mean loss 2.00000");
    assertThat(folder.read("out/a")).isEqualTo("1.5\t1.0\t0.5\n2.5\t2.0\t0.5\n3.5\t3.0\t0.5\n");
    assertThat(folder.read("out/b.gz")).isEqualTo("4.5\t4.0\t0.5\n");
    assertThat(folder.read("out/empty")).isEmpty();
    assertThat(folder.progress)
        .last()
        .extracting(Progress::examples, Progress::share)
        .containsExactly(4L, 1.0);
    assertThat(folder.notices).containsExactly("d/empty: has no examples");
  }

  @Test
  void needsNoInputThatTheOutputsDoNotNeedAndFillsUpAFixedBatch() {
    folder.write("model.ir", Folder.MODEL.replace("[n,", "[2,"));
    folder.write("feed.conf", "");
    folder.job("datafeed_class: 'CsvDataFeed' inspect_var_name: 'y'", "outputs: 'y'");
    folder.data("a.csv", "x0,x1\n1,2\n3,4\n5,6\n");
    assertThat(folder.run()).hasToString("scoring: 3 examples in 1 file, mean y 7.00000");
    assertThat(folder.read("out/a.csv")).isEqualTo("3.0\n7.0\n11.0\n");
    assertThat(folder.notices)
        .containsExactly("batches have the size 2, which the graph fixes, and not 32");
  }

  @Test
  void looksUpKeysInAStoreAndNoticesThatItsRowsHaveChanged() {
    folder.write(
        "model.ir",
        "graph g(ids: u64[n, *]) -> (y) {\n table t: f32[1]\n y = embedding_bag(t, ids, combine=\"sum\")\n}");
    folder.write(
        "feed.conf", "multi_slot_desc { slots { name: 'ids' type: 'uint64' is_used: true } }");
    folder.job("", "outputs: 'y' outputs: 'ids'");
    folder.data("a", "2 7 18446744073709551615\n1 8\n");
    folder.run();
    assertThat(folder.read("out/a")).isEqualTo("0.0\t7\t18446744073709551615\n0.0\t8\n");
    try (TableStore store = TableStore.embedded()) {
      JobOptions options = JobOptions.defaults().withListener(folder);
      Job job =
          Job.parse(
              folder.path("job.conf"),
              options.withLoad(LoadOptions.defaults().withThreads(1).withTables(store)));
      for (int push = 0; push < 2; push++) {
        store.sparse("t", 1).push(new Push(1, 1).add(8, 0, 1f));
        assertThat(job.run().get(0).resumed()).isZero();
        assertThat(Float.parseFloat(folder.read("out/a").split("\\s")[3]))
            .isEqualTo(store.sparse("t").pull(8)[0])
            .isNotZero();
      }
      assertThat(job.run().get(0).resumed()).isEqualTo(1);
    }
  }

  @Test
  void scoresWithACompiledJar() {
    Ingot.compile(folder.path("model.ir")).writeJar(folder.path("model.jar"));
    folder.job("init_prog_file: 'model.jar'", "");
    folder.data("a", line(3));
    folder.run();
    assertThat(folder.read("out/a")).isEqualTo("3.5\t2.5\n");
  }

  @Test
  void offloadsAJarWithinAMemoryBudget() {
    folder.write(
        "model.ir",
        "graph g(x: f32[n, 2]) -> (y) {\n param a: f32[512, 2] = ones\n param b: f32[512, 512] = ones\n y = reduce_max(linear(relu(linear(x, a)), b), axes=[1])\n}");
    Ingot.compile(folder.path("model.ir")).writeJar(folder.path("model.jar"));
    folder.job("init_prog_file: 'model.jar' thread_num: 2", "");
    folder.data("a", line(1), "b", line(2));
    Path blocked = folder.write("scratch", "");
    CompileOptions small =
        CompileOptions.defaults()
            .withMemory(1 << 20)
            .withOffload(Offload.of(ParameterOffload.toDisk(blocked)));
    Job job =
        Job.parse(
            folder.path("job.conf"), JobOptions.defaults().withCompile(small).withListener(folder));
    assertThat(folder.failure(job::run)).contains("scratch");
    assertThat(blocked.toFile().delete() && blocked.toFile().mkdir()).isTrue();
    job.run();
    assertThat(folder.read("out/a") + folder.read("out/b")).isEqualTo("768.0\n1280.0\n");
    assertThat(folder.notices).anyMatch(notice -> notice.contains("take turns on one stream"));
  }

  @Test
  void aBadLineStopsTheJobOrIsSetAsideInItsPlace() {
    folder.data("a", line(1), "b", line(1) + "1 oops\n" + line(2));
    assertThat(folder.failure(folder::run))
        .isEqualTo("b:2: slot label: expected a number, but found \"oops\"");
    assertThat(folder.path("out").toFile().list()).containsExactlyInAnyOrder("a", ".ingot");
    assertThat(folder.path("out/.ingot/partial")).isEmptyDirectory();

    folder.job("on_bad_line: SET_ASIDE", "outputs: 'y'");
    assertThat(folder.run()).hasToString("scoring: 3 examples in 2 files, 1 line set aside");
    assertThat(folder.read("out/b")).isEqualTo("1.5\n\n2.5\n");
    assertThat(folder.read("out/_set_aside/b"))
        .isEqualTo("2\tslot label: expected a number, but found \"oops\"\t1 oops\n");

    folder.write("b", "x\n".repeat(3000) + line(2));
    assertThat(folder.run().setAside()).isEqualTo(3000);
    assertThat(folder.read("out/b")).isEqualTo("\n".repeat(3000) + "2.5\n");
    folder.write("b", line(2));
    folder.run();
    assertThat(folder.path("out/_set_aside/b")).doesNotExist();
  }

  @Test
  void findsTheLineThatTheModelRefuses() {
    folder.write(
        "model.ir",
        "graph g(id: i64[n]) -> (y) {\n param t: f32[3] = [10, 20, 30]\n y = gather(t, id, axis=0)\n}");
    folder.write(
        "feed.conf", "multi_slot_desc { slots { name: 'id' type: 'uint64' is_used: true } }");

    folder.data("a", "1 0\n1 7\nx\n1 2\n1 9\n");
    folder.job("batch_size: 2", "");
    assertThat(folder.failure(folder::run)).startsWith("a:2: ").contains("7");
    folder.job("batch_size: 3 on_bad_line: SET_ASIDE", "");
    assertThat(folder.run().setAside()).isEqualTo(3);
    assertThat(folder.read("out/a")).isEqualTo("10.0\n\n\n30.0\n\n");
    assertThat(folder.read("out/_set_aside/a").lines().map(line -> line.charAt(0)))
        .containsExactly('2', '3', '5');

    folder.data("first", "1 7\n1 1\n", "only", "1 9\n");
    folder.job("batch_size: 1 on_bad_line: SET_ASIDE", "");
    assertThat(folder.run().setAside()).isEqualTo(2);
    assertThat(folder.read("out/first") + folder.read("out/only")).isEqualTo("\n20.0\n\n");
  }

  @Test
  void aFailureThatNoValueCausesEndsTheJobThoughBadLinesAreSetAside() {
    folder.write("model.ir", "graph g(a: f32[n, k], b: f32[n, m]) -> (y) {\n y = add(a, b)\n}");
    folder.write("feed.conf", "");
    folder.job("datafeed_class: 'CsvDataFeed' on_bad_line: SET_ASIDE", "");
    folder.data("a.csv", "a0,a1,b0,b1,b2\n1,2,3,4,5\n");
    assertThat(folder.failure(folder::run)).startsWith("a.csv:2: ");
    assertThat(folder.path("out/a.csv")).doesNotExist();
  }

  @Test
  void resumesAfterFinishedFilesUnlessAnythingHasChanged() throws IOException {
    folder.job("inspect_var_name: 'y'", "outputs: 'y'");
    folder.data("a", line(1), "b", line(2), "c", line(3));
    folder.run();
    folder.job("thread_num: 2 inspect_var_name: 'y'", "outputs: 'y'");
    assertThat(folder.run())
        .hasToString("scoring: 3 examples in 3 files (3 finished earlier), mean y 2.50000");

    var time = Files.getLastModifiedTime(folder.path("a"));
    Files.setLastModifiedTime(folder.write("a", line(7)), time);
    folder.write("out/b", "2.");
    assertThat(folder.run().resumed()).isEqualTo(1);
    assertThat(folder.read("out/a") + folder.read("out/b")).isEqualTo("7.5\n2.5\n");

    folder.job("", "outputs: 'loss'");
    assertThat(folder.run().resumed()).isZero();
    assertThat(folder.read("out/c")).isEqualTo("2.5\n");
    folder.write("list", "a");
    folder.run();
    assertThat(folder.notices)
        .containsExactly(
            "out: results are out of date or damaged, and are made again: 2",
            "out: results are out of date or damaged, and are made again: 3",
            "out/b and 1 more: left by an earlier job, for data that is not in this list");
  }

  @Test
  void newWeightsLeaveNoOldResultEvenIfTheJobStops() {
    folder.write(
        "model.ir",
        "graph g(x: f32[n, 2]) -> (y) {\n param w: f32[1, 2] = file(\"w.npy\")\n y = linear(x, w)\n}");
    Npy.write(folder.path("w.npy"), Tensor.of(new float[] {1, 0}, 1, 2));
    folder.data("a", line(1), "b", line(2), "c", line(3));
    folder.run();
    Npy.write(folder.path("w.npy"), Tensor.of(new float[] {2, 0}, 1, 2));
    folder.write("b", "oops");
    assertThat(folder.failure(folder::run)).startsWith("b:1: ");
    assertThat(folder.read("out/a")).isEqualTo("2.0\n");
    assertThat(folder.path("out").toFile().list()).containsExactlyInAnyOrder("a", ".ingot");
  }

  @Test
  void resultsOverwriteNeitherEachOtherNorAnInput() {
    folder.data("d/may/a", line(1), "d/june/a", line(2));
    folder.run();
    assertThat(folder.read("out/may/a") + folder.read("out/june/a")).isEqualTo("1.5\n2.5\n");
    folder.data("a", line(1), "./a", line(1));
    assertThat(folder.failure(folder::run))
        .isEqualTo("list:2:1: ./a is listed twice, first at list:1:1");
    folder.data("out/a", line(1));
    assertThat(folder.failure(folder::run))
        .isEqualTo("job.conf:6:9: results would overwrite the input out/a; choose another path");
    assertThat(folder.read("out/a")).isEqualTo(line(1));
  }

  @Test
  void oneJobHasTheFolderAtATime() {
    folder.data("a", line(1));
    try (OutputFolder held = OutputFolder.lock(folder.path("out"))) {
      assertThat(folder.failure(folder::run))
          .isEqualTo("out: another job is writing to this folder");
      assertThat(held.scratch()).exists();
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                       | outputs: 'q'     | job.conf:6:21: graph net has no value q; its outputs and inputs are: y, loss, label, x
          ``                       | outputs: 'total' | job.conf:6:21: total is f32[1, 1], but must have a row for each of the n examples of a batch; score { batched: false } makes a call for each
          ``                       | outputs: 'x'     | job.conf:6:21: the outputs are all inputs, so there is nothing to score
          init_model_file: 'gone'  | ``               | job.conf:3:3: gone: no such file
          """)
  void refusesWhatItCannotScore(String base, String score, String message) {
    folder.write("model.ir", Folder.MODEL.replace("}", "total = reduce_sum(y, axes=[0])\n}"));
    folder.job(base, score);
    folder.data("a", line(1));
    assertThat(folder.failure(folder::run)).isEqualTo(message);
  }

  private static String line(int x) {
    return "1 1 1 99 2 " + x + " 0.5\n";
  }

  @Test
  void givesEachBatchItsShareOfABlocksBytes() {
    folder.data("a", "1 0 1 0 2 1 1\n".repeat(40));
    Feed feed = Feed.of(folder.file().feed(), GraphParser.parse(Folder.MODEL), folder::notice);
    try (Batches batches = Batches.open(feed, folder.path("a"), 10, OnBadLine.STOP)) {
      assertThat(batches.next().bytes()).isEqualTo(feed.bytes(folder.path("a")) / 4);
    }
  }
}
