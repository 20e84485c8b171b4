package dev.ingot.runtime;

import dev.ingot.tensor.IngotException;

/**
 * How a model uses the processor. It runs on {@code streams * threads} threads of its own.
 *
 * <pre>{@code
 * Block.load(LoadOptions.defaults().withStreams(4).withThreads(2));
 * }</pre>
 */
public final class LoadOptions {
  /** Far above any machine, but below the count at which OpenMP ends the process. */
  private static final int MAX_COUNT = 1024;

  private final int threads;
  private final int streams;
  private final boolean cpuFallback;

  private LoadOptions(int threads, int streams, boolean cpuFallback) {
    this.cpuFallback = cpuFallback;
    this.threads = checked("threads", threads);
    this.streams = checked("streams", streams);
  }

  /** Returns the options for one call at a time, on all cores. */
  public static LoadOptions defaults() {
    return new LoadOptions(
        Math.min(Runtime.getRuntime().availableProcessors(), MAX_COUNT), 1, false);
  }

  /** Sets the number of threads that work on one call. */
  public LoadOptions withThreads(int count) {
    return new LoadOptions(count, streams, cpuFallback);
  }

  /** Sets the number of calls that run at once. Further callers wait for their turn. */
  public LoadOptions withStreams(int count) {
    return new LoadOptions(threads, count, cpuFallback);
  }

  /**
   * Lets a model that is compiled for a GPU run on the CPU, with a logged warning, if it cannot be
   * loaded onto that GPU. By default that is an error. {@link Model#device} tells which it was.
   */
  public LoadOptions withCpuFallback(boolean allowed) {
    return new LoadOptions(threads, streams, allowed);
  }

  public boolean cpuFallback() {
    return cpuFallback;
  }

  public int threads() {
    return threads;
  }

  public int streams() {
    return streams;
  }

  private static int checked(String what, int count) {
    if (count < 1 || count > MAX_COUNT) {
      throw new IngotException(
          "the number of %s must be from 1 to %d, but is %d".formatted(what, MAX_COUNT, count));
    }
    return count;
  }
}
