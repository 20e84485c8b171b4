package dev.ingot.runtime;

import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The runtime's logger. The JDK takes some 50 ms to find the first, which a model need not wait
 * for.
 */
final class Log {
  private static final AtomicBoolean PREPARED = new AtomicBoolean();

  private Log() {}

  static System.Logger get() {
    return Found.LOGGER;
  }

  /** Starts to find the logger on another thread. */
  static void prepare() {
    if (!PREPARED.getAndSet(true)) {
      Thread finder = new Thread(Log::get, "ingot-log");
      finder.setDaemon(true);
      finder.start();
    }
  }

  private static final class Found {
    static final System.Logger LOGGER = System.getLogger(Model.class.getName());

    private Found() {}
  }
}
