package dev.ingot.runtime;

import dev.ingot.runtime.dnnl.Library;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;

/**
 * Owns all that a loaded model holds outside the heap: its weights, its constants and its streams.
 * It refers to its model only during a call, so that a cleaner can close it.
 */
final class Session implements AutoCloseable {
  private final String name;
  private final Weights weights;
  private final Constants constants;
  private final List<Call> streams = new ArrayList<>();
  private final Turns<Call> turns = new Turns<>();
  private volatile boolean closed;

  Session(Class<?> model, Signature signature, String weightsResource, LoadOptions options) {
    Library.load();
    name = model.getName();
    weights = Weights.open(model, weightsResource);
    constants = new Constants(weights);
    try {
      for (int i = 0; i < options.streams(); i++) {
        Worker worker = new Worker("ingot-" + model.getSimpleName() + "-" + i);
        Call stream = new Call(signature, constants, turns, worker, options.threads());
        streams.add(stream);
        turns.give(stream);
      }
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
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
        constants) {
      streams.forEach(Call::retire);
    } finally {
      // Callers still take their turns, to find that the model is closed.
      streams.forEach(turns::give);
    }
  }
}
