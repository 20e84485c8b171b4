package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.protocol.ServerClient;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.Servers;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.ignite.client.events.ConnectionClosedEvent;
import org.apache.ignite.client.events.ConnectionEventListener;

/**
 * Tells a server's death from a pause or a partition. When a process ends, its system closes an
 * idle connection in order, and then refuses new ones. A firewall may refuse too, but it resets a
 * connection. So does a system that finds unread data, which is why this connection stays idle.
 */
final class DeathWatch {
  private static final long RETRY_MILLIS = 250;

  /** A dying process may close its connections a moment before its port. */
  private static final Duration CLOSING = Duration.ofSeconds(1);

  private final UUID server;
  private final List<Endpoint> addresses;
  private final Servers settings;
  private volatile boolean armed;

  /** Watches the server of this id, at whichever of the addresses it answers. */
  DeathWatch(UUID server, List<Endpoint> addresses, Servers settings) {
    this.server = server;
    this.addresses = addresses;
    this.settings = settings;
  }

  /** Tells whether a death would be seen now. */
  boolean isArmed() {
    return armed;
  }

  /** Returns once the server has ended for certain, which may be never. */
  void awaitDeath() throws InterruptedException {
    while (true) {
      for (Endpoint address : addresses) {
        if (seesDeathAt(address)) {
          return;
        }
      }
      Thread.sleep(RETRY_MILLIS);
    }
  }

  /** Watches one connection until it ends, and tells whether the server has ended with it. */
  boolean seesDeathAt(Endpoint address) throws InterruptedException {
    return isClosedInOrder(address) && refuses(address);
  }

  private boolean isClosedInOrder(Endpoint address) throws InterruptedException {
    BlockingQueue<ConnectionClosedEvent> closings = new LinkedBlockingQueue<>();
    ConnectionEventListener listener =
        new ConnectionEventListener() {
          @Override
          public void onConnectionClosed(ConnectionClosedEvent event) {
            closings.add(event);
          }
        };
    try (ServerClient client = new ServerClient(address.toString(), settings, listener)) {
      armed =
          client.probe() instanceof ServerClient.Health.Up up
              && up.report().server().equals(server);
      return armed && closings.take().throwable() == null;
    } finally {
      armed = false;
    }
  }

  private static boolean refuses(Endpoint address) throws InterruptedException {
    Backoff backoff = new Backoff(CLOSING);
    while (PortState.probe(address) != PortState.CLOSED) {
      if (!backoff.pause()) {
        return false;
      }
    }
    return true;
  }
}
