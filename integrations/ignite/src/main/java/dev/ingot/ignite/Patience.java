package dev.ingot.ignite;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** The pauses of a thread that polls, which grow from 1 ms to 50, until a timeout. */
final class Patience {
  private static final long MAX_PAUSE_MILLIS = 50;

  private final long start = System.nanoTime();
  private final long timeoutNanos;
  private long pauseMillis;

  Patience(Duration timeout) {
    this.timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
  }

  /** Pauses, or returns false if the time is up. */
  boolean pause() throws InterruptedException {
    if (System.nanoTime() - start >= timeoutNanos) {
      return false;
    }
    pauseMillis = Math.min(pauseMillis + 1, MAX_PAUSE_MILLIS);
    Thread.sleep(pauseMillis);
    return true;
  }
}
