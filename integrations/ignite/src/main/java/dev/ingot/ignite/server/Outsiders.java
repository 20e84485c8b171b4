package dev.ingot.ignite.server;

import dev.ingot.ignite.protocol.ServerClient;
import dev.ingot.runtime.table.Endpoint;
import dev.ingot.runtime.table.Servers;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;

/** Looks for servers that run outside this one's view, before it goes on without them. */
final class Outsiders {
  private final Servers settings;
  private final Predicate<UUID> isInView;

  Outsiders(Servers settings, Predicate<UUID> isInView) {
    this.settings = settings;
    this.isInView = isInView;
  }

  /** Returns an address at which an outsider runs for certain. */
  Optional<Endpoint> running(List<Endpoint> addresses) {
    return addresses.stream()
        .filter(at -> PortState.probe(at) == PortState.OPEN && !isMember(at))
        .findFirst();
  }

  /** Returns an address at which an outsider may run. */
  Optional<Endpoint> possible(List<Endpoint> addresses) {
    return addresses.stream()
        .filter(at -> PortState.probe(at) != PortState.CLOSED && !isMember(at))
        .findFirst();
  }

  /** An address can be written in many ways, so the server there is asked who it is. */
  private boolean isMember(Endpoint address) {
    try (ServerClient client = new ServerClient(address.toString(), settings)) {
      return client.probe() instanceof ServerClient.Health.Up up
          && isInView.test(up.report().server());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
