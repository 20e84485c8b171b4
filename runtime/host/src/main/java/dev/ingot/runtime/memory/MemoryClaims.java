package dev.ingot.runtime.memory;

import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.tensor.IngotException;
import java.util.Locale;
import java.util.function.Supplier;

/**
 * The memory that running calls were promised. The system counts a page only once it is written, so
 * without this, calls that begin together could each be promised the same free memory.
 */
public final class MemoryClaims {
  /** Those of all models in the process. */
  public static final MemoryClaims PROCESS = new MemoryClaims(FreeMemory::now);

  private final Supplier<FreeMemory> system;
  private long claimed;

  MemoryClaims(Supplier<FreeMemory> system) {
    this.system = system;
  }

  /**
   * Runs {@code call}, which will write to {@code bytes} of new memory. If they are free only
   * without the claims of others, it waits for those to end, and so to show what they really took.
   *
   * @param subject names the call in a refusal
   * @throws IngotException if the process cannot have so much. The call has not begun then.
   */
  public void run(long bytes, String subject, Runnable call) {
    claim(bytes, subject);
    try {
      call.run();
    } finally {
      release(bytes);
    }
  }

  /** Prints an amount of memory for a message. */
  public static String describe(long bytes) {
    return bytes < 10 << 20
        ? String.format(Locale.ROOT, "%,d bytes", bytes)
        : String.format(Locale.ROOT, "%,d MiB", bytes >> 20);
  }

  private synchronized void claim(long bytes, String subject) {
    FreeMemory free = system.get();
    while (bytes <= free.bytes() && bytes > free.bytes() - claimed) {
      awaitRelease();
      free = system.get();
    }
    if (bytes > free.bytes()) {
      throw new IngotException(
          "%s needs %s more memory, but %s has %s free"
              .formatted(subject, describe(bytes), free.place(), describe(free.bytes())));
    }
    claimed += bytes;
  }

  private synchronized void release(long bytes) {
    claimed -= bytes;
    notifyAll();
  }

  @SuppressWarnings("WaitNotInLoop") // Its caller has the loop.
  private void awaitRelease() {
    Interruptible section = Interruptible.begin();
    try (section) {
      wait();
    } catch (InterruptedException interrupt) {
      Thread.currentThread().interrupt();
      throw Interruptible.cancellation();
    }
  }
}
