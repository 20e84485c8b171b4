package dev.ingot.runtime;

import dev.ingot.tensor.IngotException;
import java.util.OptionalInt;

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

  private final OptionalInt threads;
  private final int streams;
  private final boolean cpuFallback;

  private LoadOptions(OptionalInt threads, int streams, boolean cpuFallback) {
    this.cpuFallback = cpuFallback;
    this.threads = threads;
    this.streams = checked("streams", streams);
  }

  /** Returns the options for one call at a time, on all cores. */
  public static LoadOptions defaults() {
    return new LoadOptions(OptionalInt.empty(), 1, false);
  }

  /**
   * Sets the number of threads that work on one call. By default the streams share the cores
   * equally.
   */
  public LoadOptions withThreads(int count) {
    return new LoadOptions(OptionalInt.of(checked("threads", count)), streams, cpuFallback);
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
    int share = Runtime.getRuntime().availableProcessors() / streams;
    return threads.orElse(Math.max(1, Math.min(share, MAX_COUNT)));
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
