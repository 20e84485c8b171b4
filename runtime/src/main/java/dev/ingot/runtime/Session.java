package dev.ingot.runtime;

import dev.ingot.runtime.backend.Backend;
import dev.ingot.runtime.backend.CpuBackend;
import dev.ingot.runtime.backend.GpuProvider;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.tuning.Choices;
import dev.ingot.runtime.tuning.Tuning;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.DoubleConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Owns all that a loaded model holds outside the heap: its weights, its back end and its streams.
 * It refers to its model only during a call, so that a cleaner can close it.
 */
final class Session implements AutoCloseable {
  private final String name;
  private final Weights weights;
  private final Backend backend;
  private final List<Call> streams = new ArrayList<>();
  private final Turns<Call> turns = new Turns<>();
  private volatile boolean closed;

  Session(
      Class<?> model,
      Signature signature,
      String weightsResource,
      @Nullable GpuCode gpu,
      LoadOptions options) {
    name = model.getName();
    weights = Weights.open(model, weightsResource);
    try {
      backend =
          gpu == null
              ? new CpuBackend(weights, options, Choices.of(model))
              : onGpu(model, gpu, weights, options);
    } catch (RuntimeException | Error failure) {
      weights.close();
      throw failure;
    }
    try {
      for (int i = 0; i < options.streams(); i++) {
        Worker worker = new Worker("ingot-" + model.getSimpleName() + "-" + i);
        Call stream = new Call(signature, backend, turns, worker);
        streams.add(stream);
        turns.give(stream);
      }
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  private static Backend onGpu(Class<?> model, GpuCode gpu, Weights weights, LoadOptions options) {
    try {
      return GpuProvider.of(model).open(model, gpu, weights, options);
    } catch (IngotException unusable) {
      if (!options.cpuFallback()) {
        throw unusable;
      }
      System.getLogger(Model.class.getName())
          .log(
              System.Logger.Level.WARNING,
              model.getName() + " runs on the CPU: " + unusable.getMessage());
      return new CpuBackend(weights, options);
    }
  }

  String device() {
    return backend.device();
  }

  /** Tunes on the stream of {@code call}, for its inputs. */
  Tuning tune(Call call, DoubleConsumer progress) {
    if (!(backend instanceof CpuBackend)) {
      throw new IngotException(name + " runs on " + device() + ", but only a CPU can be tuned for");
    }
    return call.tune(weights, progress);
  }

  /** Waits for a free stream. */
  Call begin(Model model) {
    Call call = turns.take();
    if (closed) {
      turns.give(call);
      throw new IngotException("the model " + name + " is closed");
    }
    call.open(model);
    return call;
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    streams.forEach(any -> turns.take());
    try (weights;
        backend) {
      streams.forEach(Call::retire);
    } finally {
      // Callers still take their turns, to find that the model is closed.
      streams.forEach(turns::give);
    }
  }
}
