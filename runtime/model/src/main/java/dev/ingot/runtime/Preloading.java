package dev.ingot.runtime;

import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.memory.FreeMemory;
import dev.ingot.runtime.thread.Fork;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Does on another thread what is slow only the first time in a process, while the first model's own
 * thread loads JNA. A failure here comes again where the result is needed, and is reported there.
 */
final class Preloading {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  private Preloading() {}

  /** Returns at once. */
  static void start() {
    if (!STARTED.getAndSet(true)) {
      Fork.start(
          "ingot-preload",
          () -> {
            Log.get();
            return FreeMemory.now();
          });
    }
  }
}
