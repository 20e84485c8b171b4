package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobListener;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.Summary;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.TableStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two workers, each with a connection of its own, train one model against two servers. */
class DistributedTrainingTest {
  @TempDir Path folder;

  /** Each worker has one file, and each file has keys of its own, whose labels are their parity. */
  @BeforeEach
  void writeFiles() throws IOException {
    Files.writeString(
        folder.resolve("model.ir"),
        """
        graph g(label: f32[n, 1], ids: u64[n, *]) -> (loss) {
          table trained: f32[2]
          param w: f32[1, 2] = ones
          loss = sigmoid_cross_entropy(linear(embedding_bag(trained, ids, combine="sum"), w), label)
        }
        """);
    Files.writeString(
        folder.resolve("feed.conf"),
        """
        name: "MultiSlotDataFeed"
        batch_size: 4
        multi_slot_desc {
          slots { name: "label" type: "float" is_dense: true is_used: true shape: 1 }
          slots { name: "ids" type: "uint64" is_used: true }
        }
        """);
    Files.writeString(folder.resolve("a"), "1 0 1 10\n1 1 1 11\n".repeat(20));
    Files.writeString(folder.resolve("b"), "1 0 1 20\n1 1 1 21\n".repeat(20));
    Files.writeString(folder.resolve("list"), "a b");
  }

  private List<Summary> train(String base, double rate) throws IOException {
    Path job =
        Files.writeString(
            folder.resolve("job.conf"),
            """
        base_param { %s filelist: "list" init_prog_file: "model.ir" model_path: "out" model_prefix: "m" }
        data_feed_file: "feed.conf"
        train { loss: "loss" optimizer: ADAM learning_rate: %s workers: 2 }
        table { name: "trained" initial_g2sum: %s }
        servers { address: "%s" address: "%s" }
        """
                .formatted(
                    base,
                    rate,
                    30 * rate,
                    LocalServers.shared().addresses.get(0),
                    LocalServers.shared().addresses.get(1)));
    JobOptions options = JobOptions.defaults().withListener(new JobListener() {});
    List<List<Summary>> both =
        JobThreads.map(
            2, List.of(0, 1), (worker, turn) -> Job.parse(job, options.withWorker(worker)).run());
    assertThat(both.get(1))
        .map(Summary::toString)
        .isEqualTo(both.get(0).stream().map(Summary::toString).toList());
    return both.get(0);
  }

  @Test
  void learnsFromTheFilesOfBothAndGoesOnFromItsCheckpointsWhateverTheServersHold()
      throws IOException {
    assertThat(train("max_epoch: 1", 0.1)).map(Summary::examples).containsExactly(80L);
    try (TableStore store = TableStore.connect(LocalServers.shared().all())) {
      store.table("trained").clear();
      store.table("m.dense").clear();
    }

    List<Summary> resumed = train("max_epoch: 3", 0.1);

    assertThat(resumed).map(Summary::pass).containsExactly("epoch 1", "epoch 2");
    assertThat(resumed.get(1).inspected().orElseThrow().value()).isLessThan(0.1);
    Checkpoint last = Checkpoint.read(folder.resolve("out/m_epoch2.model"));
    assertThat(last.manifest().steps()).isEqualTo(3 * 20);
    try (TableStore store = TableStore.embedded()) {
      last.loadTables(store, last.graph());
      assertThat(store.sparse("trained").keys()).containsExactlyInAnyOrder(10, 11, 20, 21);
      assertThat(store.sparse("trained").statistics().shows()).isEqualTo(3 * 80);
    }

    assertThat(train("max_epoch: 4 init_model_file: 'out/m_epoch2.model'", 0.5))
        .map(Summary::pass)
        .containsExactly("epoch 3");
    try (TableStore store = TableStore.connect(LocalServers.shared().all())) {
      assertThat(store.dense("m.dense").spec().optimizer()).isEqualTo(Optimizer.adam(0.5f));
      assertThat(store.dense("m.dense").state().steps()).isEqualTo(4 * 20);
    }
  }
}
