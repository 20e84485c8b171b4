package dev.ingot.ignite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableServer;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.time.Duration;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.OS;

/** Servers with their default timeouts, whose processes are stopped by a signal and resumed. */
@DisabledOnOs(value = OS.WINDOWS, disabledReason = "it pauses servers with signals")
class PauseTest {
  private static final TableServer.Status BOTH = new TableServer.Status(2, true);

  @Test
  void workersLeaveAPausedServerWhichAnswersNothingWhenItResumes() throws Exception {
    LocalServers cluster = new LocalServers(2);
    try (TableServer older = cluster.start(0)) {
      Process younger = cluster.spawn(1);
      try {
        LocalServers.awaitBalance(younger, 2);
        try (TableStore store = TableStore.connect(cluster.all());
            TableStore reader = TableStore.connect(cluster.only(1).withRetries(0))) {
          Load load = new Load(store);
          SparseTable stale = reader.sparse("failover");
          load.goOnFor(5);
          LocalServers.signal(younger, "STOP");
          LocalServers.await(() -> older.status().servers() == 1);
          // This read waits in the socket, and is the first thing that the server finds.
          CompletableFuture<Void> read = Load.onNewThread(() -> stale.row(1));
          load.goOnFor(10);
          load.stopAndCheck();
          LocalServers.signal(younger, "CONT");
          assertThatThrownBy(read::join).hasMessageContaining("it refuses requests, as it");

          store.stopServers();
          assertThat(older.awaitStop(Duration.ofMinutes(1))).isTrue();
        }
      } finally {
        younger.destroyForcibly();
      }
    }
  }

  @Test
  void theYoungerOfTwoRefusesWhileTheOlderIsPausedButGoesOnWhenThatIsKilled() throws Exception {
    LocalServers cluster = new LocalServers(2);
    Process older = cluster.spawn(0);
    try {
      LocalServers.awaitBalance(older, 1);
      // The test resumes the server as soon as it can, which on a busy machine may be late.
      try (TableStore store = TableStore.connect(cluster.all().withRetries(20))) {
        Load load;
        try (TableServer younger = cluster.start(1)) {
          LocalServers.await(() -> younger.status().equals(BOTH));
          load = new Load(store);
          load.goOnFor(5);
          LocalServers.signal(older, "STOP");
          LocalServers.await(() -> younger.status().refusal().isPresent());
          LocalServers.signal(older, "CONT");
          load.goOnFor(10);
          assertThat(younger.status().refusal()).isPresent();
        }
        try (TableServer restarted = cluster.start(1)) {
          LocalServers.await(() -> restarted.status().equals(BOTH));
          older.destroyForcibly().waitFor();
          load.goOnFor(10);
          load.stopAndCheck();
        }
      }
    } finally {
      older.destroyForcibly();
    }
  }

  /** Each pause lasts up to 25 s. A server that the others have given up is restarted. */
  @Test
  @EnabledIfSystemProperty(named = "ingot.pauses", matches = "\\d+")
  void survivesPauseAfterPauseOfThreeServers() throws Exception {
    LocalServers cluster = new LocalServers(3);
    Random random = new Random(1);
    Process[] servers = {cluster.spawn(0), cluster.spawn(1), cluster.spawn(2)};
    try {
      LocalServers.awaitBalance(servers[0], 3);
      try (TableStore store = TableStore.connect(cluster.all())) {
        Load load = new Load(store);
        for (int pause = 0; pause < Integer.getInteger("ingot.pauses"); pause++) {
          int victim = pause % 3;
          load.goOnFor(10);
          LocalServers.signal(servers[victim], "STOP");
          Thread.sleep(random.nextInt(25_000));
          LocalServers.signal(servers[victim], "CONT");
          load.goOnFor(10);
          if (!isServing(cluster, victim, load)) {
            servers[victim].destroyForcibly().waitFor();
            servers[victim] = cluster.spawn(victim);
          }
          LocalServers.awaitBalance(servers[victim], 3);
        }
        load.stopAndCheck();
        System.out.println(load.acknowledged + " pushes, each applied once");
      }
    } finally {
      Arrays.stream(servers).forEach(Process::destroyForcibly);
    }
  }

  /** Checks that a server either has every acknowledged push or refuses, and tells if it serves. */
  private static boolean isServing(LocalServers cluster, int server, Load load) {
    int acknowledged = load.acknowledged.get();
    try (TableStore store = TableStore.connect(cluster.only(server))) {
      assertThat(Load.shows(store.sparse("failover"))).allMatch(show -> show >= acknowledged);
      return true;
    } catch (IngotException refused) {
      assertThat(refused).hasMessageContaining("it refuses requests");
      return false;
    }
  }
}
