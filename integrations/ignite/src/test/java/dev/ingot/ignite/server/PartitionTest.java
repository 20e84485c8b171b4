package dev.ingot.ignite.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ignite.Load;
import dev.ingot.ignite.LocalServers;
import dev.ingot.ignite.protocol.Caches;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.ignite.Ignite;
import org.apache.ignite.Ignition;
import org.apache.ignite.cluster.ClusterNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

class PartitionTest {
  private static final Push SHOW = Load.showOf(LongStream.range(0, Load.KEYS));

  /** A worker that knows of one server, and pushes until that fails it. */
  private static final class OneSided implements AutoCloseable {
    final AtomicInteger acknowledged = new AtomicInteger();
    final TableStore store;
    final CompletableFuture<Void> pushing;

    OneSided(LocalServers cluster, int server) throws InterruptedException {
      store = TableStore.connect(cluster.only(server).withRetries(0));
      SparseTable table = store.sparse("one-sided", 2);
      pushing =
          Load.onNewThread(
              () -> {
                while (true) {
                  table.push(SHOW);
                  acknowledged.incrementAndGet();
                }
              });
      LocalServers.await(() -> acknowledged.get() > 5 || pushing.isDone());
    }

    void assertIsRefusedAndLostNothingIn(TableStore survivors) throws InterruptedException {
      LocalServers.await(pushing::isDone);
      assertThatThrownBy(pushing::join).hasMessageContaining("it refuses requests, as it");
      // The push that failed may have reached any of its rows.
      assertThat(Load.shows(survivors.sparse("one-sided")))
          .hasSize(Load.KEYS)
          .isSubsetOf((float) acknowledged.get(), acknowledged.get() + 1f);
    }

    @Override
    public void close() {
      store.close();
    }
  }

  @Test
  void theOlderOfTwoGoesOnAndTheOtherRefusesUntilItIsRestarted() throws Exception {
    LocalServers cluster = new LocalServers(2);
    try (SeverableNetwork network = new SeverableNetwork(cluster)) {
      network.start(0);
      network.start(1);
      network.awaitBalance();
      try (TableStore store = TableStore.connect(cluster.all());
          OneSided loser = new OneSided(cluster, 1)) {
        Load load = new Load(store);
        load.goOnFor(5);
        network.isolate(1);
        assertThat(network.awaitRefusal(1))
            .startsWith("it is cut off from " + cluster.addresses.get(0));
        load.goOnFor(10);
        loser.assertIsRefusedAndLostNothingIn(store);

        network.isolate();
        assertThatThrownBy(() -> loser.store.sparse("one-sided").pull(new long[] {1}))
            .hasMessageContaining("If another server serves, restart this one");
        assertThatThrownBy(loser.store::promoteServers)
            .hasMessageContaining(cluster.addresses.get(0) + ", which is still running");

        network.stop(1);
        network.start(1);
        network.awaitBalance();
        load.stopAndCheck();
        assertThat(Load.shows(loser.store.sparse("failover")))
            .containsOnly((float) load.acknowledged.get());
      }
    }
  }

  @Test
  void aServerThatMissedChangesGoesOnOnlyIfItIsPromoted() throws Exception {
    LocalServers cluster = new LocalServers(2);
    try (SeverableNetwork network = new SeverableNetwork(cluster)) {
      network.start(0);
      network.start(1);
      network.awaitBalance();
      try (TableStore store = TableStore.connect(cluster.only(0))) {
        store.sparse("t", 2).push(SHOW);
        network.isolate(1);
        store.sparse("t").push(SHOW);
      }
      network.stop(0);
      network.isolate();
      // Nor can a server that comes back empty outvote it.
      network.start(0);
      assertThat(network.awaitRefusal(0)).contains("it is cut off from");
      try (TableStore store = TableStore.connect(cluster.all().withRetries(0))) {
        assertThatThrownBy(store::tables).hasMessageContaining("run `ingot table promote`");
        store.promoteServers();
        assertThat(Load.shows(store.sparse("t"))).hasSize(Load.KEYS).containsOnly(1f);
      }
    }
  }

  /** Other systems have only one loopback address. */
  @Test
  @EnabledOnOs(OS.LINUX)
  void twoOfThreeGoOnWithoutTheOldestAndEachMachineHasEveryRow() throws Exception {
    LocalServers cluster = new LocalServers(List.of("127.0.0.1", "127.0.0.1", "127.0.0.2"));
    try (SeverableNetwork network = new SeverableNetwork(cluster)) {
      network.start(0);
      network.start(1);
      network.start(2);
      network.awaitBalance();
      assertEachPartitionIsOnBothMachines();
      try (TableStore store = TableStore.connect(cluster.all());
          OneSided loser = new OneSided(cluster, 0)) {
        Load load = new Load(store);
        load.goOnFor(5);
        network.isolate(0);
        network.awaitRefusal(0);
        load.goOnFor(10);
        network.stop(1);
        load.goOnFor(10);
        load.stopAndCheck();
        loser.assertIsRefusedAndLostNothingIn(store);
      }
    }
  }

  private static void assertEachPartitionIsOnBothMachines() {
    Ignite node =
        Ignition.allGrids().stream()
            .filter(grid -> grid.cluster().localNode().addresses().contains("127.0.0.2"))
            .findFirst()
            .orElseThrow();
    for (int partition = 0; partition < Caches.PARTITIONS; partition++) {
      assertThat(node.affinity(Caches.SHARED).mapPartitionToPrimaryAndBackups(partition))
          .flatMap(ClusterNode::addresses)
          .containsExactlyInAnyOrder("127.0.0.1", "127.0.0.2");
    }
  }

  @Test
  void aServerThatRestartsEmptyAndAloneTakesNoWorkerForItsOwn() throws Exception {
    LocalServers cluster = new LocalServers(2);
    try (SeverableNetwork network = new SeverableNetwork(cluster)) {
      network.start(0);
      try (TableStore store = TableStore.connect(cluster.all())) {
        store.sparse("t", 2).push(SHOW);
        network.isolate(1);
        IgniteServer empty = network.start(1);
        assertThat(network.awaitRefusal(1)).startsWith("it has no tables, and could not join");
        try (TableStore later = TableStore.connect(cluster.all())) {
          assertThat(Load.shows(later.sparse("t"))).hasSize(Load.KEYS);
        }

        network.stop(0);
        LocalServers.await(() -> empty.status().balanced());
        assertThatThrownBy(store::tables)
            .isInstanceOf(IngotException.class)
            .hasMessageContaining("has lost the tables that this worker used");
      }
    }
  }
}
