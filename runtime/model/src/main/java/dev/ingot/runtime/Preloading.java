package dev.ingot.runtime;

import dev.ingot.runtime.dnnl.OpenMp;
import dev.ingot.runtime.memory.FreeMemory;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.thread.Fork;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Does on another thread what is slow only the first time in a process, while the first model's own
 * thread loads JNA. A failure here comes again where the result is needed, and is reported there.
 */
final class Preloading {
  private static final AtomicBoolean STARTED = new AtomicBoolean();

  private static final AtomicBoolean CONTINUED = new AtomicBoolean();

  private Preloading() {}

  /** Returns at once. */
  static void start() {
    if (!STARTED.getAndSet(true)) {
      Fork.start(
          "ingot-preload",
          () -> {
            OpenMp.unpack();
            Log.get();
            return FreeMemory.now();
          });
    }
  }

  /** Starts what needs JNA, which is loaded by now. It returns at once. */
  static void afterJna() {
    if (!CONTINUED.getAndSet(true)) {
      Fork.start("ingot-preload", NativeMemory::prepareDirectCalls);
    }
  }
}
