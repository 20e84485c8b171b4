package dev.ingot.ignite.storage;

import java.security.SecureRandom;

/**
 * A source of request ids, with one request under way at a time. Its stamps rise, so a cell needs
 * only the last. A stamp is also the time, in milliseconds, after which no retry can arrive.
 */
final class RequestSequence {
  private static final SecureRandom IDS = new SecureRandom();

  private final long id = IDS.nextLong();
  private long stamp;

  /**
   * Returns the sequence's id and the stamp of a request that is given up within {@code
   * lifeMillis}.
   */
  long[] next(long lifeMillis) {
    stamp = Math.max(stamp + 1, System.currentTimeMillis() + lifeMillis);
    return new long[] {id, stamp};
  }
}
