package dev.ingot.runtime;

import dev.ingot.runtime.aot.StoredPlan;
import dev.ingot.runtime.aot.StoredSurveys;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.runtime.flow.Flow;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.log.Log;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.runtime.state.StateStore;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.runtime.thread.Fork;
import dev.ingot.runtime.thread.Interruptible;
import dev.ingot.runtime.thread.Worker;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Owns all that a loaded model holds outside the heap: its weights, tables, back end and streams.
 * It refers to its model only during a call, so that a cleaner can close it.
 */
final class Session implements AutoCloseable {

  private final Class<?> model;
  private final ModelSignature signature;
  private final String name;
  private final LoadOptions options;
  private final Weights weights;
  private final Backend backend;
  private final @Nullable GpuCode gpu;
  private final @Nullable Consumer<Flow> flow;
  private final @Nullable ModelTables tables;
  private final List<Call> streams = new ArrayList<>();
  private final FairPool<Call> pool = new FairPool<>();
  private final Backlog backlog;
  private volatile boolean closed;

  Session(
      Class<?> model,
      ModelSignature signature,
      String weightsResource,
      @Nullable GpuCode gpu,
      @Nullable Consumer<Flow> flow,
      @Nullable ModelTables tables,
      LoadOptions options) {
    Preloading.start();
    Fork<Optional<StoredPlan>> stored = Fork.start("ingot-plan", () -> storedPlan(model, options));
    JnaLoader.load();
    this.model = model;
    this.signature = signature;
    this.tables = tables;
    this.gpu = gpu;
    this.flow = flow;
    this.options = options;
    name = model.getName();
    backlog = new Backlog(name, options);
    weights =
        options.parameterOffload().isPresent() || options.isForPlanning()
            ? Weights.openToOffload(model, weightsResource)
            : Weights.open(model, weightsResource);
    try {
      backend =
          gpu == null || options.isForPlanning()
              ? start(
                  new CpuBackend(
                      weights,
                      options,
                      Choices.of(model),
                      stored::join,
                      () -> StoredSurveys.find(model)))
              : startOnGpu(gpu);
    } catch (RuntimeException | Error failure) {
      weights.close();
      throw failure;
    }
    if (Log.get().isLoggable(Level.DEBUG)) {
      Log.get()
          .log(
              Level.DEBUG,
              "%s runs on %s, with %d streams of %d threads"
                  .formatted(name, device(), options.streams(), options.threads()));
    }
  }

  static IngotException closed(String model) {
    return new IngotException("the model " + model + " is closed");
  }

  /** A stored plan only saves time, so one that cannot be read is left out, with a warning. */
  private static Optional<StoredPlan> storedPlan(Class<?> model, LoadOptions options) {
    if (options.isForPlanning()) {
      // A stored plan has no reasons, and would start the packing of its weights.
      return Optional.empty();
    }
    try {
      return HostMachine.processor(options.threads()).flatMap(cpu -> StoredPlan.find(model, cpu));
    } catch (IngotException unreadable) {
      Log.get().log(Level.WARNING, "planning anew, because of " + unreadable.getMessage());
      return Optional.empty();
    }
  }

  private Backend startOnGpu(GpuCode gpu) {
    try {
      return start(GpuProvider.of(model).open(model, gpu, weights, options));
    } catch (IngotException unusable) {
      if (!options.cpuFallback()) {
        throw unusable;
      }
      Log.get().log(Level.WARNING, name + " runs on the CPU: " + unusable.getMessage());
      return start(new CpuBackend(weights, options));
    }
  }

  /** Starts all streams on a back end and returns it, or else starts none and closes it. */
  private Backend start(Backend opened) {
    try {
      for (int i = 0; i < options.streams(); i++) {
        Worker worker = new Worker("ingot-" + model.getSimpleName() + "-" + i);
        streams.add(new Call(name, signature, opened, flowPlans(opened), tables, pool, worker));
      }
    } catch (RuntimeException | Error failure) {
      try (opened) {
        streams.forEach(Call::retire);
        streams.clear();
      }
      throw failure;
    }
    streams.forEach(pool::give);
    return opened;
  }

  private @Nullable FlowPlans flowPlans(Backend opened) {
    return flow == null
        ? null
        : new FlowPlans(flow, opened, signature, options.memoryLimit().orElse(Long.MAX_VALUE));
  }

  Optional<TableStore> tables() {
    return Optional.ofNullable(tables).map(ModelTables::store);
  }

  boolean hasFlow() {
    return flow != null;
  }

  /** Returns memory for a state, which grows along {@code axis} if it has one. */
  StateStore newStateStore(TensorSpec input, int axis, boolean widened) {
    return tables == null
        ? backend.newStateStore(input.elementType(), axis, widened)
        : new HeapState(axis);
  }

  /** Returns memory for a state that the output at this place replaces in each call. */
  StateStore newRecurrentStore(TensorSpec input, int output) {
    return tables == null
        ? backend.newRecurrentStore(input.elementType(), output)
        : new HeapState(StateSpec.NO_AXIS);
  }

  String device() {
    return backend.device();
  }

  PlanQueries queries() {
    return new PlanQueries(model, options, weights, backend, gpu, hasFlow());
  }

  /** Waits for a free stream. */
  Call begin(Model caller) {
    Events.Recorded event = Events.begin();
    Call call = pool.take();
    if (call == null) {
      throw Interruptible.cancellation();
    }
    if (closed) {
      pool.give(call);
      throw closed(name);
    }
    if (event != null) {
      event.started(name, device());
    }
    call.open(caller, event);
    return call;
  }

  <T> CompletableFuture<T> later(Supplier<T> call, Collection<Tensor> inputs) {
    return backlog.add(call, inputs);
  }

  @Override
  public void close() {
    // Outside the lock, since a callback that closes the model too holds up the backlog.
    backlog.close();
    release();
  }

  private synchronized void release() {
    if (closed) {
      return;
    }
    closed = true;
    streams.forEach(any -> pool.takeUninterruptibly());
    try (tables;
        weights;
        backend) {
      streams.forEach(Call::retire);
    } finally {
      // Later callers still get a stream, and then find that the model is closed.
      streams.forEach(pool::give);
    }
    Log.get().log(Level.DEBUG, () -> name + " is closed");
  }
}
