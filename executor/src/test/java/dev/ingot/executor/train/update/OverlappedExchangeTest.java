package dev.ingot.executor.train.update;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.BatchSink;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The order of one thread's requests, on a table in this process. */
class OverlappedExchangeTest {
  private static final long KEY = 7;

  @TempDir Path root;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final TableStore store = TableStore.embedded();
  private final SparseTable table = store.sparse("t", 1);
  private final DenseTable dense =
      store.dense(
          new TableSpec.Dense(
              "d",
              List.of(new TableSpec.Part("w", 1)),
              Optimizer.sgd(1, 0),
              TableSettings.defaults()),
          new float[1]);
  private final Exchange exchange =
      new OverlappedExchange(
          new ParameterStore.Served(dense), Map.of(table, List.of("ids")), threads);

  @AfterEach
  void stop() {
    threads.shutdown();
    store.close();
  }

  /** Runs so many steps, each on a batch with the one key. */
  private void run(int count, BatchSink steps) {
    run(("1 " + KEY + "\n").repeat(count), steps);
  }

  private void run(String lines, BatchSink steps) {
    Folder folder = new Folder(root);
    folder.write(
        "feed.conf", "multi_slot_desc { slots { name: 'ids' type: 'uint64' is_used: true } }");
    folder.data("a", lines);
    Graph graph = GraphParser.parse("graph g(ids: u64[n, 1]) -> (ids) {}");
    Feed feed = Feed.of(folder.file().feed(), graph, folder::notice);
    exchange.run(
        sink -> {
          try (Batches batches = Batches.open(feed, folder.path("a"), 1, OnBadLine.SET_ASIDE)) {
            for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
              sink.accept(batch);
            }
          }
          sink.finish();
        },
        steps);
  }

  @Test
  void showsAStepAllPushesButTheLastAndAppliesEachOnce() {
    List<String> seen = new ArrayList<>();
    Push push = new Push(1, 1);

    run(
        5,
        batch -> {
          float[] view = new float[1];
          float[] row = new float[3];
          exchange.refresh(view);
          exchange.pull(table, new long[] {KEY}, 1, /* cvm= */ true, row);
          seen.add((int) view[0] + "/" + Math.round(Math.expm1(row[0])));
          exchange.push(table, push.add(KEY, 0, 1));
          push.clear(1);
          exchange.descend(new float[] {-1}, 1);
        });

    assertThat(seen).containsExactly("0/0", "0/0", "1/1", "2/2", "3/3");
    assertThat(dense.pull()).containsExactly(5);
    assertThat(table.statistics().shows()).isEqualTo(5);
  }

  @Test
  void passesOnABatchOfOnlyBadLines() {
    List<Integer> bad = new ArrayList<>();

    run("1 7\nwrong\n", batch -> bad.add(batch.setAside().size()));

    assertThat(bad).containsExactly(0, 1);
  }

  @Test
  void failsIfTheLastPushDoes() {
    assertThatThrownBy(() -> run(1, batch -> exchange.descend(new float[] {Float.NaN}, 1)))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("not finite");
  }
}
