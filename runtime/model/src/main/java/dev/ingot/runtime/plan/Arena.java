package dev.ingot.runtime.plan;

import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import java.time.Duration;

/**
 * The memory in which the plans of one stream keep their tensors. It grows with the calls, and
 * tells when they have become too small or too rare to justify it.
 */
final class Arena implements AutoCloseable {
  /** An arena of up to this size stays, so that ordinary calls pay nothing after a pause. */
  private static final long KEPT_BYTES = 64 << 20;

  private static final long MAX_SPARE_BYTES = 256 << 20;

  /** A larger arena must be half filled by some call in each such period. */
  private static final long PERIOD_NANOS = Duration.ofSeconds(2).toNanos();

  private NativeMemory memory = new NativeMemory(0);
  private long periodEnd = System.nanoTime();
  private long largestOfPeriod;

  /** Returns at least {@code bytes}. They lie elsewhere if the arena had to grow. */
  Span take(long bytes) {
    long capacity = memory.span().bytes();
    if (bytes > capacity) {
      clear();
      // Growing by half keeps a rising series of shapes from rebinding every plan each time.
      memory =
          new NativeMemory(Math.max(bytes, capacity + Math.min(capacity / 2, MAX_SPARE_BYTES)));
    }
    largestOfPeriod = Math.max(largestOfPeriod, bytes);
    return memory.span();
  }

  /** Tells whether it is large enough to be given back once calls do not need it. */
  boolean isLarge() {
    return memory.span().bytes() > KEPT_BYTES;
  }

  /** Ends the period if that is due, and tells whether its calls have left most of it unused. */
  boolean wasIdle(long now) {
    if (now - periodEnd < 0) {
      return false;
    }
    boolean idle = largestOfPeriod < memory.span().bytes() / 2;
    periodEnd = now + PERIOD_NANOS;
    largestOfPeriod = 0;
    return idle;
  }

  long nanosLeftInPeriod(long now) {
    return periodEnd - now;
  }

  /** Frees the memory. A later {@link #take} allocates anew. */
  void clear() {
    NativeMemory empty = new NativeMemory(0);
    memory.close();
    memory = empty;
  }

  @Override
  public void close() {
    clear();
    memory.close();
  }
}
