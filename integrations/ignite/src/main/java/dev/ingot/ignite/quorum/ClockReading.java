package dev.ingot.ignite.quorum;

import java.time.Duration;

/**
 * A reading of two clocks. The monotonic one stands still while a machine is suspended, and the
 * wall clock may jump, so each side of a lease takes the reading that is safe for it.
 */
public record ClockReading(long monotonicNanos, long wallMillis) {
  public static ClockReading now() {
    return new ClockReading(System.nanoTime(), System.currentTimeMillis());
  }

  /** Tells whether {@code time} has passed since {@code start} for certain. */
  boolean isSurelyPast(ClockReading start, Duration time) {
    return monotonicNanos - start.monotonicNanos >= time.toNanos();
  }

  /** Tells whether less than {@code time} has passed since {@code start}, by both clocks. */
  boolean isSurelyWithin(ClockReading start, Duration time) {
    return !isSurelyPast(start, time) && wallMillis - start.wallMillis < time.toMillis();
  }
}
