package dev.ingot.runtime;

import dev.ingot.runtime.dnnl.Library;
import dev.ingot.runtime.lowering.Lowering;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.PlanCache;
import dev.ingot.runtime.plan.Schedule;
import dev.ingot.runtime.plan.Step;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Owns all that a loaded model holds outside the heap: its weights, its constants and a worker for
 * each stream. It refers to its model only during a call, so that a cleaner can close it.
 */
final class Session implements AutoCloseable {
  private final String name;
  private final int streams;
  private final Weights weights;
  private final Constants constants;

  /** A stack, so that a lone caller keeps meeting the worker whose plans and caches are warm. */
  private final Deque<Worker> idle = new ConcurrentLinkedDeque<>();

  /** One permit for each idle worker. It is fair, so that callers take turns. */
  private final Semaphore turns;

  private volatile boolean closed;

  Session(Class<?> model, String weightsResource, LoadOptions options) {
    Library.load();
    name = model.getName();
    streams = options.streams();
    turns = new Semaphore(streams, true);
    weights = Weights.open(model, weightsResource);
    constants = new Constants(weights);
    try {
      for (int i = 0; i < streams; i++) {
        idle.add(
            new Worker("ingot-" + model.getSimpleName() + "-" + i, options.threads(), constants));
      }
    } catch (RuntimeException | Error failure) {
      close();
      throw failure;
    }
  }

  /** Runs a call. If {@code nanos} is given, it takes the time of each step. */
  List<Tensor> run(
      Map<String, ValueType> types,
      Consumer<Recorder> body,
      Tensor[] inputs,
      long @Nullable [] nanos) {
    return onWorker(
        plans ->
            plans.run(List.copyOf(types.values()), () -> schedule(types, body), inputs, nanos));
  }

  List<Step> steps(Map<String, ValueType> types, Consumer<Recorder> body) {
    return onWorker(plans -> plans.steps(List.copyOf(types.values()), () -> schedule(types, body)));
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    turns.acquireUninterruptibly(streams);
    try {
      idle.forEach(Worker::close);
      constants.close();
      weights.close();
    } finally {
      turns.release(streams);
    }
  }

  private Schedule schedule(Map<String, ValueType> types, Consumer<Recorder> body) {
    Program program;
    try {
      program = Recorder.record(types, body);
    } catch (ArithmeticException e) {
      throw new IngotException(
          "a size cannot be computed for the inputs " + types + ": " + e.getMessage(), e);
    }
    return Lowering.lower(program, constants);
  }

  private <T> T onWorker(Function<PlanCache, T> work) {
    turns.acquireUninterruptibly();
    try {
      if (closed) {
        throw new IngotException("the model " + name + " is closed");
      }
      Worker worker = idle.pop();
      try {
        return worker.call(work);
      } finally {
        idle.push(worker);
      }
    } finally {
      turns.release();
    }
  }
}
