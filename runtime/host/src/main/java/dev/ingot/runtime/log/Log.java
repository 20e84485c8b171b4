package dev.ingot.runtime.log;

/**
 * The runtime's logger. The JDK takes some 50 ms to find the first, so it is found on first use.
 */
public final class Log {
  private static final System.Logger LOGGER = System.getLogger("dev.ingot.runtime.Model");

  private Log() {}

  public static System.Logger get() {
    return LOGGER;
  }
}
