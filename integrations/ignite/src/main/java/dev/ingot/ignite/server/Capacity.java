package dev.ingot.ignite.server;

import dev.ingot.ignite.quorum.Member;
import dev.ingot.tensor.IngotException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.ignite.spi.metric.LongMetric;

/**
 * Refuses more data before any server runs out of memory. Ignite would stop that server, and then
 * the one with its backups, so all rows would be lost.
 */
final class Capacity {
  /** The rest is for requests under way, and for the copies that a revert goes back to. */
  private static final double USABLE_SHARE = 0.85;

  private final String address;
  private final LongMetric usedBytes;
  private final long maxBytes;
  private final Map<Member, Double> peers = new ConcurrentHashMap<>();

  Capacity(String address, LongMetric usedBytes, long maxBytes) {
    this.address = address;
    this.usedBytes = usedBytes;
    this.maxBytes = maxBytes;
  }

  /** Returns the share of this server's memory that is in use. */
  double usedShare() {
    return (double) usedBytes.value() / maxBytes;
  }

  void note(Member peer, double usedShare) {
    peers.put(peer, usedShare);
  }

  void retain(Set<Member> view) {
    peers.keySet().retainAll(view);
  }

  void checkRoom() {
    // Of three or more servers, the others take on the rows of one that dies.
    int servers = peers.size() + 1;
    double limit = servers < 3 ? USABLE_SHARE : USABLE_SHARE * (servers - 1) / servers;
    check(address, usedShare(), limit);
    peers.forEach((peer, share) -> check(peer.address(), share, limit));
  }

  private static void check(String server, double share, double limit) {
    if (share > limit) {
      throw new IngotException(
          ("the store is full, as %s uses more than %.0f%% of its --memory. Shrink or clear a table"
                  + " and confirm, or save and restart with more memory or more servers")
              .formatted(server, 100 * limit));
    }
  }
}
