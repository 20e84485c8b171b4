package dev.ingot.ignite.protocol;

import dev.ingot.ignite.quorum.Availability;
import java.util.List;
import java.util.UUID;

/**
 * What a server tells of itself.
 *
 * @param store is made by the first server, so servers that have all been restarted have another
 * @param view the servers that it sees, itself included
 * @param knownAddresses of those, and of servers that it has seen before
 */
public record ServerReport(
    UUID server,
    UUID store,
    Availability availability,
    List<UUID> view,
    List<String> knownAddresses) {

  static ServerReport decode(Object[] fields) {
    return new ServerReport(
        (UUID) fields[0],
        (UUID) fields[1],
        new Availability(Availability.State.valueOf((String) fields[2]), (String) fields[3]),
        List.of((UUID[]) fields[4]),
        List.of((String[]) fields[5]));
  }

  public Object[] encode() {
    return new Object[] {
      server,
      store,
      availability.state().name(),
      availability.reason(),
      view.toArray(UUID[]::new),
      knownAddresses.toArray(String[]::new)
    };
  }
}
