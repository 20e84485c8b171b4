package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.ignite.protocol.ServerClient;
import dev.ingot.ignite.protocol.ServerClient.Health;
import dev.ingot.ignite.protocol.ServerReport;
import dev.ingot.runtime.table.Servers;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * A worker's client of one server, with what it last learnt of it. Probes run in the background.
 */
final class Route implements AutoCloseable {
  private final String address;
  private final ServerClient client;
  private final long timeoutNanos;
  private @Nullable Health health;

  /** When the probe that gave {@link #health} began. */
  private long learntAt;

  private @Nullable UUID lastServer;
  private boolean probing;
  private long probedAt;

  Route(String address, Servers settings) {
    this.address = address;
    this.client = new ServerClient(address, settings);
    this.timeoutNanos = settings.connectTimeout().toNanos();
  }

  String address() {
    return address;
  }

  ServerClient client() {
    return client;
  }

  /** Starts a probe, unless one is running or has begun within {@code interval}. */
  synchronized void probeEvery(Duration interval) {
    long now = System.nanoTime();
    if (!probing && (health == null || now - probedAt >= interval.toNanos())) {
      probing = true;
      probedAt = now;
      Daemon.start("ingot-probe-" + address, () -> learn(client.probe()));
    }
  }

  /** Drops what is known, after a request has failed. */
  synchronized void forget() {
    health = null;
  }

  /** Ignite's TLS handshake has no timeout, so a probe that is late counts as silence already. */
  synchronized boolean isSilent() {
    return health instanceof Health.Silent
        || (probing && System.nanoTime() - probedAt >= timeoutNanos);
  }

  /** Tells whether what is known comes from a probe that began at {@code nanos} or later. */
  synchronized boolean isKnownSince(long nanos) {
    return health != null && learntAt - nanos >= 0;
  }

  synchronized Optional<ServerReport> report() {
    return health instanceof Health.Up up && !isSilent()
        ? Optional.of(up.report())
        : Optional.empty();
  }

  /** Tells why there is no report. */
  synchronized String trouble() {
    return health instanceof Health.Down down && !isSilent() ? down.reason() : "it does not answer";
  }

  /** Returns the id of the server that last answered here, if any has. */
  synchronized @Nullable UUID lastServer() {
    return lastServer;
  }

  private synchronized void learn(Health learnt) {
    if (learnt instanceof Health.Up up) {
      lastServer = up.report().server();
    }
    health = learnt;
    learntAt = probedAt;
    probing = false;
  }

  @Override
  public void close() {
    client.close();
  }
}
