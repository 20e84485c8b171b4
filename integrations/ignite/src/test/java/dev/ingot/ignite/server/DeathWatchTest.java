package dev.ingot.ignite.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ignite.LocalServers;
import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.ignite.protocol.ServerClient;
import dev.ingot.ignite.protocol.ServerReport;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.Servers;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A relay in front of a live server ends its connection as a dying process or a firewall does. */
class DeathWatchTest {
  @ParameterizedTest
  @CsvSource({"false, true, true", "true, true, false", "false, false, false"})
  void takesOnlyAnOrderlyCloseAndAClosedPortForADeath(
      boolean reset, boolean closePort, boolean dead) throws Exception {
    Endpoint server = LocalServers.shared().addresses.get(0);
    Servers settings = LocalServers.shared().all();
    ServerReport report;
    try (ServerClient link = new ServerClient(server.toString(), settings)) {
      report = ((ServerClient.Health.Up) link.probe()).report();
    }
    ServerSocket relay = new ServerSocket(0, 1000, InetAddress.getLoopbackAddress());
    Endpoint front = new Endpoint("127.0.0.1", relay.getLocalPort());
    DeathWatch watch = new DeathWatch(report.server(), List.of(front), settings);
    CompletableFuture<Boolean> verdict = new CompletableFuture<>();
    Thread watcher = Daemon.start("watcher", () -> verdict.complete(watch.seesDeathAt(front)));
    try (relay;
        Socket near = relay.accept();
        Socket far = new Socket(server.host(), server.port())) {
      Daemon.start("up", () -> copy(near, far));
      Daemon.start("down", () -> copy(far, near));
      LocalServers.await(watch::isArmed);
      if (closePort) {
        relay.close();
      }
      near.setSoLinger(reset, 0);
      near.close();
      assertThat(verdict.join()).isEqualTo(dead);
    } finally {
      watcher.interrupt();
    }
  }

  private static void copy(Socket from, Socket to) {
    try {
      from.getInputStream().transferTo(to.getOutputStream());
    } catch (IOException closed) {
      // The test has ended the connection.
    }
  }
}
