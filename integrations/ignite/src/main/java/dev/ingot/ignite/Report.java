package dev.ingot.ignite;

import dev.ingot.ignite.quorum.Standing;
import java.util.List;
import java.util.UUID;

/**
 * What a server tells of itself.
 *
 * @param store is made by the first server, so servers that have all been restarted have another
 * @param view the servers that it sees, itself included
 * @param knownAddresses of those, and of servers that it has seen before
 */
record Report(
    UUID server, UUID store, Standing standing, List<UUID> view, List<String> knownAddresses) {

  static Report decode(Object[] fields) {
    return new Report(
        (UUID) fields[0],
        (UUID) fields[1],
        new Standing(Standing.State.valueOf((String) fields[2]), (String) fields[3]),
        List.of((UUID[]) fields[4]),
        List.of((String[]) fields[5]));
  }

  Object[] encode() {
    return new Object[] {
      server,
      store,
      standing.state().name(),
      standing.reason(),
      view.toArray(UUID[]::new),
      knownAddresses.toArray(String[]::new)
    };
  }
}
