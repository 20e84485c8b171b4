package dev.ingot.runtime;

/**
 * The runtime's logger. The JDK takes some 50 ms to find the first, so it is found on first use.
 */
final class Log {
  private static final System.Logger LOGGER = System.getLogger(Model.class.getName());

  private Log() {}

  static System.Logger get() {
    return LOGGER;
  }
}
