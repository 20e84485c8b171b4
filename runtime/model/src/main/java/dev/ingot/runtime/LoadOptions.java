package dev.ingot.runtime;

import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.OffloadDevice;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jetbrains.annotations.ApiStatus;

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
  private final OptionalInt queueLimit;
  private final OptionalLong memoryLimit;
  private final boolean cpuFallback;
  private final OptionalInt gpu;
  private final Optional<Offload> offload;
  private final Optional<TableStore> tables;
  private final boolean forPlanning;

  private LoadOptions(
      OptionalInt threads,
      int streams,
      OptionalInt queueLimit,
      OptionalLong memoryLimit,
      boolean cpuFallback,
      OptionalInt gpu,
      Optional<Offload> offload,
      Optional<TableStore> tables,
      boolean forPlanning) {
    this.forPlanning = forPlanning;
    this.tables = tables;
    this.offload = offload;
    this.cpuFallback = cpuFallback;
    this.gpu = gpu;
    this.threads = threads;
    this.queueLimit = queueLimit;
    this.memoryLimit = memoryLimit;
    this.streams = checked("streams", streams);
  }

  /** Returns the options for one call at a time, on all cores. */
  public static LoadOptions defaults() {
    return new LoadOptions(
        OptionalInt.empty(),
        1,
        OptionalInt.empty(),
        OptionalLong.empty(),
        false,
        OptionalInt.empty(),
        Optional.empty(),
        Optional.empty(),
        false);
  }

  /**
   * Sets the number of threads that work on one call. By default the streams share the cores
   * equally.
   */
  public LoadOptions withThreads(int count) {
    return new LoadOptions(
        OptionalInt.of(checked("threads", count)),
        streams,
        queueLimit,
        memoryLimit,
        cpuFallback,
        gpu,
        offload,
        tables,
        forPlanning);
  }

  /** Sets the number of calls that run at once. Further callers wait for their turn. */
  public LoadOptions withStreams(int count) {
    return new LoadOptions(
        threads, count, queueLimit, memoryLimit, cpuFallback, gpu, offload, tables, forPlanning);
  }

  /**
   * Sets how many calls of {@code runAsync} may wait to begin. The future of a further one fails
   * with a {@link java.util.concurrent.RejectedExecutionException}. By default the queue is full at
   * 4,096 calls, or when their inputs would take a quarter of the largest heap.
   */
  public LoadOptions withQueueLimit(int calls) {
    if (calls < 1) {
      throw new IngotException("the queue limit must be at least 1, but is " + calls);
    }
    return new LoadOptions(
        threads,
        streams,
        OptionalInt.of(calls),
        memoryLimit,
        cpuFallback,
        gpu,
        offload,
        tables,
        forPlanning);
  }

  /** Returns the limit of {@link #withQueueLimit}, if there is one. */
  public OptionalInt queueLimit() {
    return queueLimit;
  }

  /**
   * Sets how many bytes of native memory one call may take for its inputs, results and intermediate
   * tensors. Weights and a GPU's own memory do not count. A call that needs more throws an {@link
   * IngotException} before it allocates, as does any that needs more than the process can have.
   */
  public LoadOptions withMemoryLimit(long bytes) {
    if (bytes < 1) {
      throw new IngotException("the memory limit must be at least 1 byte, but is " + bytes);
    }
    return new LoadOptions(
        threads,
        streams,
        queueLimit,
        OptionalLong.of(bytes),
        cpuFallback,
        gpu,
        offload,
        tables,
        forPlanning);
  }

  /** Returns the limit of {@link #withMemoryLimit}, if there is one. */
  public OptionalLong memoryLimit() {
    return memoryLimit;
  }

  /**
   * Lets a model that is compiled for a GPU run on the CPU, with a logged warning, if it cannot be
   * loaded onto that GPU. By default that is an error. {@link Model#device} tells which it was.
   */
  public LoadOptions withCpuFallback(boolean allowed) {
    return new LoadOptions(
        threads, streams, queueLimit, memoryLimit, allowed, gpu, offload, tables, forPlanning);
  }

  /**
   * Loads a model that is compiled for a GPU onto {@code cuda:ordinal}, in place of the one that
   * its target names. A model for the CPU stays there.
   */
  public LoadOptions withGpu(int ordinal) {
    if (ordinal < 0) {
      throw new IngotException("a GPU's number is at least 0, but is " + ordinal);
    }
    return new LoadOptions(
        threads,
        streams,
        queueLimit,
        memoryLimit,
        cpuFallback,
        OptionalInt.of(ordinal),
        offload,
        tables,
        forPlanning);
  }

  /** Returns the number of {@link #withGpu}, if there is one. */
  public OptionalInt gpu() {
    return gpu;
  }

  /**
   * Keeps parameters on disk, or those of a GPU model on the host, and streams them in each call.
   * This works for any compiled model, and takes the place of settings that it was compiled with.
   */
  public LoadOptions withOffload(Offload settings) {
    return new LoadOptions(
        threads,
        streams,
        queueLimit,
        memoryLimit,
        cpuFallback,
        gpu,
        Optional.of(settings),
        tables,
        forPlanning);
  }

  /**
   * As {@link #withOffload}, unless that was called. A model passes its own settings this way.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  public LoadOptions withDefaultOffload(ParameterOffload settings) {
    return offload.isPresent() ? this : withOffload(Offload.of(settings));
  }

  /** Returns the settings of {@link #withOffload}, if there are any. */
  public Optional<Offload> offload() {
    return offload;
  }

  /**
   * Returns the settings for the parameters, if they move any to another device.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<ParameterOffload> parameterOffload() {
    if (offload.isEmpty() || offload.get().parameters().device() == OffloadDevice.NONE) {
      return Optional.empty();
    }
    ParameterOffload given = offload.get().parameters();
    return Optional.of(
        forPlanning
            ? new ParameterOffload(
                given.device(),
                Optional.of(Path.of(System.getProperty("java.io.tmpdir"))),
                given.bufferCount(),
                given.bufferSize(),
                given.maxInCpu(),
                false)
            : given);
  }

  /**
   * Gives the model's lookups a store, in which absent tables are made. The caller closes it, after
   * the model. By default a model has an embedded one, with any rows that were compiled into it.
   */
  public LoadOptions withTables(TableStore store) {
    return new LoadOptions(
        threads,
        streams,
        queueLimit,
        memoryLimit,
        cpuFallback,
        gpu,
        offload,
        Optional.of(store),
        forPlanning);
  }

  /** Returns the store of {@link #withTables}, if there is one. */
  public Optional<TableStore> tables() {
    return tables;
  }

  /**
   * Loads a model only to ask for its plans, which may be on another machine than it is meant for.
   * It then needs neither its GPU nor the folder of its offload, and copies no weights.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public LoadOptions forPlanning() {
    return new LoadOptions(
        threads, streams, queueLimit, memoryLimit, cpuFallback, gpu, offload, tables, true);
  }

  /**
   * Tells whether these are options {@link #forPlanning}.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public boolean isForPlanning() {
    return forPlanning;
  }

  /** Tells whether a GPU model may run on the CPU. */
  public boolean cpuFallback() {
    return cpuFallback;
  }

  /** Returns the threads for each call: those that were set, or a share of the cores. */
  public int threads() {
    int share = Runtime.getRuntime().availableProcessors() / streams;
    return threads.orElse(Math.max(1, Math.min(share, MAX_COUNT)));
  }

  /** Returns the number of calls that run at once. */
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
