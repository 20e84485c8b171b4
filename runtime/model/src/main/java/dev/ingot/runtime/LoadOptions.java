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

  private final LoadSettings settings;

  /** The settings. They change only before the options that hold them are made. */
  private static final class LoadSettings implements Cloneable {
    OptionalInt threads = OptionalInt.empty();
    int streams = 1;
    OptionalInt queueLimit = OptionalInt.empty();
    OptionalLong memoryLimit = OptionalLong.empty();
    boolean cpuFallback;
    OptionalInt gpu = OptionalInt.empty();
    Optional<Offload> offload = Optional.empty();
    Optional<TableStore> tables = Optional.empty();
    boolean forPlanning;

    LoadSettings copy() {
      try {
        return (LoadSettings) clone();
      } catch (CloneNotSupportedException impossible) {
        throw new AssertionError(impossible);
      }
    }
  }

  private LoadOptions(LoadSettings settings) {
    this.settings = settings;
  }

  /** Returns the options for one call at a time, on all cores. */
  public static LoadOptions defaults() {
    return new LoadOptions(new LoadSettings());
  }

  /**
   * Sets the number of threads that work on one call. By default the streams share the cores
   * equally.
   */
  public LoadOptions withThreads(int count) {
    LoadSettings changed = settings.copy();
    changed.threads = OptionalInt.of(checked("threads", count));
    return new LoadOptions(changed);
  }

  /** Sets the number of calls that run at once. Further callers wait for their turn. */
  public LoadOptions withStreams(int count) {
    LoadSettings changed = settings.copy();
    changed.streams = checked("streams", count);
    return new LoadOptions(changed);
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
    LoadSettings changed = settings.copy();
    changed.queueLimit = OptionalInt.of(calls);
    return new LoadOptions(changed);
  }

  /** Returns the limit of {@link #withQueueLimit}, if there is one. */
  public OptionalInt queueLimit() {
    return settings.queueLimit;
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
    LoadSettings changed = settings.copy();
    changed.memoryLimit = OptionalLong.of(bytes);
    return new LoadOptions(changed);
  }

  /** Returns the limit of {@link #withMemoryLimit}, if there is one. */
  public OptionalLong memoryLimit() {
    return settings.memoryLimit;
  }

  /**
   * Lets a model that is compiled for a GPU run on the CPU, with a logged warning, if it cannot be
   * loaded onto that GPU. By default that is an error. {@link Model#device} tells which it was.
   */
  public LoadOptions withCpuFallback(boolean allowed) {
    LoadSettings changed = settings.copy();
    changed.cpuFallback = allowed;
    return new LoadOptions(changed);
  }

  /**
   * Loads a model that is compiled for a GPU onto {@code cuda:ordinal}, in place of the one that
   * its target names. A model for the CPU stays there.
   */
  public LoadOptions withGpu(int ordinal) {
    if (ordinal < 0) {
      throw new IngotException("a GPU's number is at least 0, but is " + ordinal);
    }
    LoadSettings changed = settings.copy();
    changed.gpu = OptionalInt.of(ordinal);
    return new LoadOptions(changed);
  }

  /** Returns the number of {@link #withGpu}, if there is one. */
  public OptionalInt gpu() {
    return settings.gpu;
  }

  /**
   * Keeps parameters on disk, or those of a GPU model on the host, and streams them in each call.
   * This works for any compiled model, and takes the place of settings that it was compiled with.
   */
  public LoadOptions withOffload(Offload offload) {
    LoadSettings changed = settings.copy();
    changed.offload = Optional.of(offload);
    return new LoadOptions(changed);
  }

  /**
   * As {@link #withOffload}, unless that was called. A model passes its own settings this way.
   *
   * @hidden
   */
  @UsedByGeneratedCode
  public LoadOptions withDefaultOffload(ParameterOffload own) {
    return settings.offload.isPresent() ? this : withOffload(Offload.of(own));
  }

  /** Returns the settings of {@link #withOffload}, if there are any. */
  public Optional<Offload> offload() {
    return settings.offload;
  }

  /**
   * Returns the settings for the parameters, if they move any to another device.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Optional<ParameterOffload> parameterOffload() {
    Optional<Offload> offload = settings.offload;
    if (offload.isEmpty() || offload.get().parameters().device() == OffloadDevice.NONE) {
      return Optional.empty();
    }
    ParameterOffload given = offload.get().parameters();
    return Optional.of(
        settings.forPlanning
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
    LoadSettings changed = settings.copy();
    changed.tables = Optional.of(store);
    return new LoadOptions(changed);
  }

  /** Returns the store of {@link #withTables}, if there is one. */
  public Optional<TableStore> tables() {
    return settings.tables;
  }

  /**
   * Loads a model only to ask for its plans, which may be on another machine than it is meant for.
   * It then needs neither its GPU nor the folder of its offload, and copies no weights.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public LoadOptions forPlanning() {
    LoadSettings changed = settings.copy();
    changed.forPlanning = true;
    return new LoadOptions(changed);
  }

  /**
   * Tells whether these are options {@link #forPlanning}.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public boolean isForPlanning() {
    return settings.forPlanning;
  }

  /** Tells whether a GPU model may run on the CPU. */
  public boolean cpuFallback() {
    return settings.cpuFallback;
  }

  /** Returns the threads for each call: those that were set, or a share of the cores. */
  public int threads() {
    int share = Runtime.getRuntime().availableProcessors() / settings.streams;
    return settings.threads.orElse(Math.max(1, Math.min(share, MAX_COUNT)));
  }

  /** Returns the number of calls that run at once. */
  public int streams() {
    return settings.streams;
  }

  private static int checked(String what, int count) {
    if (count < 1 || count > MAX_COUNT) {
      throw new IngotException(
          "the number of %s must be from 1 to %d, but is %d".formatted(what, MAX_COUNT, count));
    }
    return count;
  }
}
