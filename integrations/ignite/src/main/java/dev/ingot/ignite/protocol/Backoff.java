package dev.ingot.ignite.protocol;

import java.time.Duration;
import java.util.concurrent.TimeUnit;

/** Linear backoff for a thread that polls: its pauses grow from 1 ms to 50 ms, until a timeout. */
public final class Backoff {
  private static final long MAX_PAUSE_MILLIS = 50;

  private final long start = System.nanoTime();
  private final long timeoutNanos;
  private long pauseMillis;

  public Backoff(Duration timeout) {
    this.timeoutNanos = TimeUnit.NANOSECONDS.convert(timeout);
  }

  /** Pauses, or returns false if the time is up. */
  public boolean pause() throws InterruptedException {
    if (System.nanoTime() - start >= timeoutNanos) {
      return false;
    }
    pauseMillis = Math.min(pauseMillis + 1, MAX_PAUSE_MILLIS);
    Thread.sleep(pauseMillis);
    return true;
  }
}
