package dev.ingot.ignite.storage;

import dev.ingot.ignite.protocol.Caches;
import dev.ingot.ignite.protocol.Daemon;
import dev.ingot.ignite.protocol.Request;
import dev.ingot.runtime.table.ChangeMark;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/**
 * The marks of tables that a worker is changing. A mark is a heartbeat and then the change's
 * description. Others tell a living worker from a dead one by watching that heartbeat, so no two
 * clocks are compared.
 */
final class ChangeMarks {
  private static final long HEARTBEAT_MILLIS = 250;
  private static final long POLL_MILLIS = 100;
  private static final long MIN_SILENCE_MILLIS = 2000;

  /** The heartbeat of a change whose worker has seen it fail. */
  private static final long FAILED = 0;

  private static final byte[] NO_MARK = {};

  private record Mark(long heartbeat, String description) {}

  private final Connection connection;

  /** Polls are counted and not timed, since a failover stalls them and the heartbeats alike. */
  private final long silentPolls;

  /** Takes how long a worker may be silent before it counts as dead. */
  ChangeMarks(Connection connection, Duration silence) {
    this.connection = connection;
    this.silentPolls = Math.max(silence.toMillis(), MIN_SILENCE_MILLIS) / POLL_MILLIS;
  }

  ChangeMark mark(String table, String description) {
    put(table, alive(description));
    Semaphore stop = new Semaphore(0);
    CompletableFuture<Void> heartbeats =
        CompletableFuture.runAsync(
            () -> beat(table, description, stop), work -> Daemon.start("ingot-change", work::run));
    return finished -> {
      stop.release();
      heartbeats.join();
      if (finished) {
        put(table, NO_MARK);
      } else {
        tryPut(table, encode(FAILED, description));
      }
    };
  }

  Optional<String> abandoned(String table) {
    Optional<Mark> first = get(table);
    for (long poll = 0;
        first.isPresent() && first.get().heartbeat() != FAILED && poll < silentPolls;
        poll++) {
      pause();
      Optional<Mark> now = get(table);
      if (!now.equals(first)) {
        return now.filter(mark -> mark.heartbeat() == FAILED).map(Mark::description);
      }
    }
    return first.map(Mark::description);
  }

  private void beat(String table, String description, Semaphore stop) {
    try {
      while (!stop.tryAcquire(HEARTBEAT_MILLIS, TimeUnit.MILLISECONDS)) {
        tryPut(table, alive(description));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void tryPut(String table, byte[] mark) {
    try {
      put(table, mark);
    } catch (IngotException unreachable) {
      // The mark stays as it is, and a heartbeat that stands still counts as a failure too.
    }
  }

  private void put(String table, byte[] mark) {
    connection.ask(Request.PUT, Caches.CONTROL, Caches.CHANGING + table, mark);
  }

  private Optional<Mark> get(String table) {
    String key = Caches.CHANGING + table;
    ByteBuffer in =
        ByteBuffer.wrap(connection.get(Caches.CONTROL, List.of(key)).getOrDefault(key, NO_MARK));
    return in.hasRemaining()
        ? Optional.of(new Mark(in.getLong(), StandardCharsets.UTF_8.decode(in).toString()))
        : Optional.empty();
  }

  private static byte[] alive(String description) {
    return encode(ThreadLocalRandom.current().nextLong(FAILED + 1, Long.MAX_VALUE), description);
  }

  private static byte[] encode(long heartbeat, String description) {
    byte[] text = description.getBytes(StandardCharsets.UTF_8);
    return ByteBuffer.allocate(Long.BYTES + text.length).putLong(heartbeat).put(text).array();
  }

  private static void pause() {
    try {
      Thread.sleep(POLL_MILLIS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IngotException("the wait for another worker was interrupted", e);
    }
  }
}
