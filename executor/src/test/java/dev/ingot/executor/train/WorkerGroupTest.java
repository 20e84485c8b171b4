package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.executor.Folder;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WorkerGroupTest {
  @TempDir Path root;

  private TrainSettings settings() {
    Folder folder = Jobs.clicks(root);
    Jobs.train(folder, "", "workers: 3 worker_timeout: 60", "");
    return (TrainSettings) folder.file().purpose();
  }

  /**
   * Runs each of three workers on a thread, and returns what each gives or the message of its
   * failure.
   */
  private List<String> meet(TableStore store, BiFunction<Integer, WorkerGroup, Object> work) {
    TrainSettings settings = settings();
    return JobThreads.map(
        3,
        List.of(0, 1, 2),
        (worker, cancellation) -> {
          WorkerGroup group = new WorkerGroup(store, settings, worker);
          group.assemble();
          try {
            return work.apply(worker, group).toString();
          } catch (IngotException failure) {
            group.abandon(failure);
            return failure.getMessage();
          }
        });
  }

  @Test
  void doesNotCountWorkersThatEndedAsTheyWaited() {
    try (TableStore store = TableStore.embedded()) {
      TrainSettings settings = settings();
      for (int worker : List.of(0, 1, 2)) {
        // An interrupted worker stops at its first wait, and leaves behind what it has sent.
        Thread.currentThread().interrupt();
        assertThatThrownBy(new WorkerGroup(store, settings, worker)::assemble)
            .hasMessageContaining("interrupted");
        assertThat(Thread.interrupted()).isTrue();
      }
      assertThat(meet(store, (worker, group) -> group.meet(new Tally(1, 0, 0), all -> {})))
          .containsOnly("3 0 0.0");
    }
  }

  @Test
  void endsAllIfOneFailsAndIsNotMisledByThatInTheNextRun() {
    try (TableStore store = TableStore.embedded()) {
      assertThat(
              meet(
                  store,
                  (worker, group) -> {
                    if (worker == 2) {
                      throw new IngotException("bad line");
                    }
                    return group.meet(Tally.NONE, all -> {});
                  }))
          .containsExactly(
              "worker 2 has failed: bad line",
              "worker 0 has failed: worker 2 has failed: bad line",
              "bad line");

      List<Tally> saved = new ArrayList<>();
      assertThat(
              meet(
                  store,
                  (worker, group) ->
                      group.share(List.of("a", "b", "c", "d"))
                          + " "
                          + group.meet(new Tally(worker, 1, 0.5), saved::add)))
          .containsExactly("[a, d] 3 3 1.5", "[b] 3 3 1.5", "[c] 3 3 1.5");
      assertThat(saved).containsExactly(new Tally(3, 3, 1.5));
    }
  }
}
