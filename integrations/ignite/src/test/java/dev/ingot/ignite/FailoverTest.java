package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.DenseTable;
import dev.ingot.runtime.table.Optimizer;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableSpec;
import dev.ingot.runtime.table.TableStore;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

class FailoverTest {
  private static final int KEYS = 100;
  private static final int FLOATS = 100_000;

  /** Threads that push to the same rows and values until they are told to stop. */
  private static final class Load {
    final SparseTable rows;
    final DenseTable values;
    final AtomicInteger acknowledged = new AtomicInteger();
    final AtomicBoolean done = new AtomicBoolean();
    final List<CompletableFuture<Void>> threads;

    Load(TableStore store) {
      rows = store.sparse("failover", 2);
      List<TableSpec.Part> parts = List.of(new TableSpec.Part("w", FLOATS));
      values =
          store.dense(
              new TableSpec.Dense("counts", parts, Optimizer.sgd(1, 0), TableSettings.defaults()),
              new float[FLOATS]);
      threads =
          IntStream.range(0, 4)
              .mapToObj(i -> CompletableFuture.runAsync(this::push, r -> new Thread(r).start()))
              .toList();
    }

    private void push() {
      Push push = new Push(2, 1);
      LongStream.range(0, KEYS).forEach(key -> push.add(key, 1, 0, 0));
      float[] gradients = new float[FLOATS];
      Arrays.fill(gradients, -1);
      while (!done.get()) {
        rows.push(push);
        values.pushGradients(gradients, 1);
        acknowledged.incrementAndGet();
      }
    }

    void goOnFor(int pushes) throws InterruptedException {
      int goal = acknowledged.get() + pushes;
      Cluster.await(
          () -> acknowledged.get() >= goal || threads.stream().anyMatch(CompletableFuture::isDone));
    }

    void stopAndCheck() {
      done.set(true);
      threads.forEach(CompletableFuture::join);
      List<Float> shows = new ArrayList<>();
      rows.forEach(row -> shows.add(row.show()));
      assertThat(shows).hasSize(KEYS).containsOnly((float) acknowledged.get());
      float[] counts = values.pull();
      assertThat(IntStream.range(0, FLOATS).mapToObj(i -> counts[i]).distinct())
          .containsExactly((float) acknowledged.get());
    }
  }

  @Test
  void appliesEachPushOnceWhileOneOfThreeServersIsKilled() throws Exception {
    Cluster cluster = Cluster.shared();
    Process victim = cluster.spawn(2);
    try {
      Cluster.awaitBalance(victim);
      try (TableStore store = TableStore.connect(cluster.all())) {
        Load load = new Load(store);
        load.goOnFor(15);
        victim.destroyForcibly().waitFor();
        load.goOnFor(15);
        load.stopAndCheck();
      }
    } finally {
      victim.destroyForcibly();
    }
  }

  @Test
  void ignoresARequestThatComesAgainEvenAfterLaterOnes() {
    Servers servers = Cluster.shared().all();
    try (Connection connection = new Connection(servers)) {
      Lane lane = new Lane();
      long[] first = lane.next(60_000);
      long[] second = lane.next(60_000);
      for (long[] id : List.of(first, first, new Lane().next(60_000), second, first, second)) {
        Object[] request = Once.request(id, Operation.POST, 0, new byte[1]);
        connection.ask(
            ignite ->
                Connection.cells(ignite, Caches.SHARED)
                    .invokeAll(Set.of("mail/0/again"), new Once(), request));
      }
    }
    try (TableStore store = TableStore.connect(servers)) {
      assertThat(
              IntStream.range(0, 4)
                  .mapToObj(i -> store.receive(0, "again", Duration.ZERO).isPresent()))
          .containsExactly(true, true, true, false);
    }
  }

  /** Three processes are killed and restarted in turn. In the end, two are killed at once. */
  @Test
  @EnabledIfSystemProperty(named = "ingot.kills", matches = "\\d+")
  void survivesKillAfterKillAndTellsOfRowsThatAreLost() throws Exception {
    Cluster cluster = new Cluster(3);
    Process[] servers = {cluster.spawn(0), cluster.spawn(1), cluster.spawn(2)};
    try {
      Cluster.awaitBalance(servers[0]);
      try (TableStore store = TableStore.connect(cluster.all())) {
        Load load = new Load(store);
        for (int kill = 0; kill < Integer.getInteger("ingot.kills"); kill++) {
          load.goOnFor(20);
          servers[kill % 3].destroyForcibly().waitFor();
          load.goOnFor(20);
          servers[kill % 3] = cluster.spawn(kill % 3);
          Cluster.awaitBalance(servers[kill % 3]);
        }
        load.stopAndCheck();
        System.out.println(load.acknowledged + " pushes, each applied once");
        servers[0].destroyForcibly();
        servers[1].destroyForcibly().waitFor();
        assertThatThrownBy(() -> load.rows.pull(LongStream.range(0, KEYS).toArray()))
            .hasMessageContaining("rows were lost together with their backup");
        assertThatThrownBy(load.rows::keys).hasMessageContaining("rows were lost");
      }
    } finally {
      Arrays.stream(servers).forEach(Process::destroyForcibly);
    }
  }
}
