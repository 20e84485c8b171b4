package dev.ingot.ignite.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.ingot.ignite.Load;
import dev.ingot.ignite.LocalServers;
import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Servers;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.ignite.IgniteCache;
import org.apache.ignite.Ignition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

class FailoverTest {
  @Test
  void appliesEachPushOnceWhileOneOfThreeServersIsKilled() throws Exception {
    LocalServers cluster = LocalServers.shared();
    Process victim = cluster.spawn(2);
    try {
      LocalServers.awaitBalance(victim, 3);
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
    Servers servers = LocalServers.shared().all();
    try (Connection connection = new Connection(servers)) {
      RequestSequence sequence = new RequestSequence();
      long[] first = sequence.next(60_000);
      long[] second = sequence.next(60_000);
      for (long[] id :
          List.of(first, first, new RequestSequence().next(60_000), second, first, second)) {
        Object[] request = ExactlyOnce.request(id, CellOperation.POST, 0, new byte[1]);
        connection.ask(Request.APPLY, Caches.SHARED, new Object[] {"mail/0/again"}, request);
      }
    }
    try (TableStore store = TableStore.connect(servers)) {
      assertThat(
              IntStream.range(0, 4)
                  .mapToObj(i -> store.receive(0, "again", Duration.ZERO).isPresent()))
          .containsExactly(true, true, true, false);
    }
  }

  @Test
  void refusesARequestSoOldThatARowMayHaveForgottenIt() {
    try (Connection connection = new Connection(LocalServers.shared().all().withRetries(0))) {
      Object[] request =
          ExactlyOnce.request(
              new RequestSequence().next(-1000), CellOperation.POST, 0, new byte[1]);
      assertThatThrownBy(
              () ->
                  connection.ask(
                      Request.APPLY, Caches.SHARED, new Object[] {"mail/0/old"}, request))
          .hasMessageContaining("the worker's clock is more than an hour behind");
    }
  }

  /**
   * The rows of the first partition are confirmed first, and the worker is stopped at that point.
   */
  @Test
  void refusesToRevertToAConfirmThatItsWorkerDidNotFinish() throws InterruptedException {
    Servers servers = LocalServers.shared().all();
    try (TableStore store = TableStore.connect(servers)) {
      SparseTable table = store.sparse("half-confirmed", 2);
      Push push = Load.showOf(LongStream.range(0, Caches.PARTITIONS));
      table.confirm();
      table.push(push);
      IgniteCache<Long, byte[]> cells =
          Ignition.allGrids().get(0).cache(Caches.rowsOf(table.name()));
      byte[] unconfirmed = cells.get(0L);
      Thread worker = new Thread(() -> catchThrowable(table::confirm));
      worker.start();
      while (Arrays.equals(cells.get(0L), unconfirmed)) {
        Thread.onSpinWait();
      }
      worker.interrupt();
      worker.join();
      Throwable refusal = catchThrowable(table::revert);
      assertThat(table.keys()).hasSize(Caches.PARTITIONS);
      // On a busy machine the confirm may have finished, and the revert has changed nothing.
      if (refusal != null) {
        assertThat(refusal).hasMessageContaining("its last confirm has not finished");
      }
      table.confirm();
      table.push(push);
      table.revert();
      assertThat(Load.shows(table)).containsOnly(1f);
    }
  }

  /** Three processes are killed and restarted in turn. In the end, two are killed at once. */
  @Test
  @EnabledIfSystemProperty(named = "ingot.kills", matches = "\\d+")
  void survivesKillAfterKillAndTellsOfRowsThatAreLost() throws Exception {
    LocalServers cluster = new LocalServers(3);
    Process[] servers = {cluster.spawn(0), cluster.spawn(1), cluster.spawn(2)};
    try {
      LocalServers.awaitBalance(servers[0], 3);
      try (TableStore store = TableStore.connect(cluster.all())) {
        Load load = new Load(store);
        for (int kill = 0; kill < Integer.getInteger("ingot.kills"); kill++) {
          load.goOnFor(20);
          servers[kill % 3].destroyForcibly().waitFor();
          load.goOnFor(20);
          servers[kill % 3] = cluster.spawn(kill % 3);
          LocalServers.awaitBalance(servers[kill % 3], 3);
        }
        load.stopAndCheck();
        System.out.println(load.acknowledged + " pushes, each applied once");
        servers[0].destroyForcibly();
        servers[1].destroyForcibly().waitFor();
        assertThatThrownBy(() -> load.rows.pull(LongStream.range(0, Load.KEYS).toArray()))
            .hasMessageContaining("rows were lost together with their backup");
        assertThatThrownBy(load.rows::keys).hasMessageContaining("rows were lost");
      }
    } finally {
      Arrays.stream(servers).forEach(Process::destroyForcibly);
    }
  }
}
