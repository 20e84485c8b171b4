package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Backoff;
import dev.ingot.ignite.storage.CellOperation.Edit;
import java.nio.ByteBuffer;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * One worker's wait at a barrier. The cell has the number of the round, then the id of each waiting
 * worker with the end of its lease. A worker that is killed thus soon stops counting.
 */
final class Barrier {
  private static final long LEASE_MILLIS = 10_000;
  private static final long RENEWAL_NANOS = TimeUnit.MILLISECONDS.toNanos(LEASE_MILLIS / 5);
  private static final long LEAVE = -1;
  private static final SecureRandom IDS = new SecureRandom();

  private final Connection connection;
  private final String key;
  private final int workers;
  private final long id = IDS.nextLong();

  Barrier(Connection connection, String name, int workers) {
    this.connection = connection;
    this.key = "barrier/" + workers + "/" + name;
    this.workers = workers;
  }

  boolean await(Backoff backoff) throws InterruptedException {
    long joined = round();
    long renewed = System.nanoTime() - RENEWAL_NANOS;
    do {
      if (System.nanoTime() - renewed >= RENEWAL_NANOS) {
        renewed = System.nanoTime();
        connection.apply(key, CellOperation.ARRIVE, joined, id, workers, LEASE_MILLIS);
      }
      if (round() > joined) {
        return true;
      }
    } while (backoff.pause());
    connection.apply(key, CellOperation.ARRIVE, joined, id, workers, LEAVE);
    return round() > joined;
  }

  static Edit onArrive(Object[] arguments) {
    long joined = (Long) arguments[0];
    return Edit.of(
        (key, cell) -> {
          ByteBuffer in =
              ByteBuffer.wrap(Objects.requireNonNullElse(cell.value(), new byte[Long.BYTES]));
          if (in.getLong() != joined) {
            return;
          }
          Map<Long, Long> leases = new LinkedHashMap<>();
          while (in.hasRemaining()) {
            leases.put(in.getLong(), in.getLong());
          }
          long now = System.currentTimeMillis();
          leases.put((Long) arguments[1], now + (Long) arguments[3]);
          leases.values().removeIf(end -> end < now);
          boolean complete = leases.size() == (Integer) arguments[2];
          cell.set(complete ? encode(joined + 1, Map.of()) : encode(joined, leases));
        });
  }

  private static byte[] encode(long round, Map<Long, Long> leases) {
    ByteBuffer out = ByteBuffer.allocate(Long.BYTES * (1 + 2 * leases.size()));
    out.putLong(round);
    leases.forEach((worker, end) -> out.putLong(worker).putLong(end));
    return out.array();
  }

  private long round() {
    byte[] value = connection.valueOf(key);
    return value == null ? 0 : ByteBuffer.wrap(value).getLong();
  }
}
