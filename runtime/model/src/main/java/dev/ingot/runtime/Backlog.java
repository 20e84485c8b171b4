package dev.ingot.runtime;

import dev.ingot.tensor.Tensor;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The queue of one model's asynchronous calls, and the threads that make them. A future refers to
 * nothing of its call, so a call that leaves the backlog lets go of its inputs.
 */
final class Backlog implements AutoCloseable {
  private static final int DEFAULT_MAX_CALLS = 4096;
  private static final long DEFAULT_MAX_BYTES = Runtime.getRuntime().maxMemory() / 4;

  private record QueuedCall<T>(
      long id, Supplier<T> call, List<Tensor> inputs, CompletableFuture<T> result) {
    /** Makes the call, and returns what completes its future. */
    Runnable make() {
      CompletableFuture<T> future = result;
      try {
        T value = call.get();
        return () -> future.complete(value);
      } catch (RuntimeException | Error failure) {
        return () -> future.completeExceptionally(failure);
      }
    }
  }

  private final String model;
  private final int streams;
  private final int maxCalls;
  private final long maxBytes;
  private final CompletableFuture<Void> drained = new CompletableFuture<>();

  /** Of the JDK's pools, only this one replaces a thread whose callback waits for a later call. */
  private @Nullable ForkJoinPool callers;

  /**
   * The calls that have not begun, oldest first. The pool's own queues would let a chain of
   * callbacks go first, and would keep a cancelled call.
   */
  private final Map<Long, QueuedCall<?>> waiting = new LinkedHashMap<>();

  private final HeldTensors waitingInputs = new HeldTensors();
  private final Map<Long, Thread> running = new HashMap<>();

  /**
   * The pool's tasks that have yet to take a call. A cancelled call leaves its task to the next.
   */
  private int tasks;

  private long nextId;
  private boolean closed;

  Backlog(String model, LoadOptions options) {
    this.model = model;
    this.streams = options.streams();
    this.maxCalls = options.queueLimit().orElse(DEFAULT_MAX_CALLS);
    this.maxBytes = options.queueLimit().isPresent() ? Long.MAX_VALUE : DEFAULT_MAX_BYTES;
  }

  synchronized <T> CompletableFuture<T> add(Supplier<T> call, Collection<Tensor> inputs) {
    if (closed) {
      return CompletableFuture.failedFuture(Session.closed(model));
    }
    // The call itself refuses a null, by its name.
    List<Tensor> held = inputs.stream().filter(Objects::nonNull).toList();
    waitingInputs.add(held);
    if (waiting.size() >= maxCalls || (!waiting.isEmpty() && waitingInputs.bytes() > maxBytes)) {
      waitingInputs.remove(held);
      return CompletableFuture.failedFuture(full());
    }
    long id = nextId++;
    CompletableFuture<T> result = new CallFuture<>(id);
    waiting.put(id, new QueuedCall<>(id, call, held, result));
    if (tasks < waiting.size()) {
      if (callers == null) {
        callers = new ForkJoinPool(streams, Caller::new, null, true);
      }
      callers.execute(() -> makeNext().run());
      tasks++;
    }
    return result;
  }

  /** Refuses further calls, and waits for those that were added. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      endIfIdle();
    }
    drained.join();
  }

  private RejectedExecutionException full() {
    return new RejectedExecutionException(
        ("the queue of %s is full: %d calls wait, with %d bytes of inputs. Wait for some of them,"
                + " or set LoadOptions.withQueueLimit")
            .formatted(model, waiting.size(), waitingInputs.bytes()));
  }

  /** The call ends before its callbacks begin, so that one of them may close the model. */
  private Runnable makeNext() {
    QueuedCall<?> request = takeNext();
    if (request == null) {
      return () -> {};
    }
    Runnable completion = request.make();
    synchronized (this) {
      boolean dropped = running.remove(request.id()) == null;
      // The interrupt that drops a call is not meant for callbacks.
      Thread.interrupted();
      endIfIdle();
      return dropped ? () -> {} : completion;
    }
  }

  private synchronized @Nullable QueuedCall<?> takeNext() {
    tasks--;
    Iterator<QueuedCall<?>> oldestFirst = waiting.values().iterator();
    if (!oldestFirst.hasNext()) {
      return null;
    }
    QueuedCall<?> request = oldestFirst.next();
    oldestFirst.remove();
    waitingInputs.remove(request.inputs());
    running.put(request.id(), Thread.currentThread());
    // An interrupt that an earlier callback has left must not fail this call.
    Thread.interrupted();
    return request;
  }

  /** Forgets a call that waits, or interrupts one that has begun. */
  private synchronized void drop(long id) {
    QueuedCall<?> request = waiting.remove(id);
    if (request != null) {
      waitingInputs.remove(request.inputs());
    }
    Thread caller = running.remove(id);
    if (caller != null) {
      caller.interrupt();
    }
    endIfIdle();
  }

  private void endIfIdle() {
    if (closed && waiting.isEmpty() && running.isEmpty()) {
      if (callers != null) {
        callers.shutdown();
      }
      drained.complete(null);
    }
  }

  /**
   * A future that drops its call when it is cancelled or times out. It does so before any callback
   * runs, so that one of them finds room in the queue.
   */
  private final class CallFuture<T> extends CompletableFuture<T> {
    private final long id;

    CallFuture(long id) {
      this.id = id;
    }

    @Override
    public boolean cancel(boolean mayInterruptIfRunning) {
      drop(id);
      return super.cancel(mayInterruptIfRunning);
    }

    @Override
    public boolean complete(T value) {
      drop(id);
      return super.complete(value);
    }

    @Override
    public boolean completeExceptionally(Throwable failure) {
      drop(id);
      return super.completeExceptionally(failure);
    }
  }

  private static final class Caller extends ForkJoinWorkerThread {
    Caller(ForkJoinPool pool) {
      super(pool);
      setName("ingot-async");
    }
  }
}
