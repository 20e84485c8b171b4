package dev.ingot.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinWorkerThread;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The asynchronous calls of one model that have yet to end, and the threads that make them. */
final class Backlog implements AutoCloseable {
  private final String model;
  private final int streams;
  private final CompletableFuture<Void> drained = new CompletableFuture<>();

  /** Of the JDK's pools, only this one replaces a thread whose callback waits for a later call. */
  private @Nullable ForkJoinPool callers;

  /**
   * The calls that have not begun. The pool's own queues would let a chain of callbacks go first.
   */
  private final Deque<Runnable> waiting = new ArrayDeque<>();

  private long pending;
  private boolean closed;

  Backlog(String model, int streams) {
    this.model = model;
    this.streams = streams;
  }

  synchronized <T> CompletableFuture<T> add(Supplier<T> call) {
    if (closed) {
      return CompletableFuture.failedFuture(Session.closed(model));
    }
    if (callers == null) {
      callers = new ForkJoinPool(streams, Caller::new, null, true);
    }
    CompletableFuture<T> result = new CompletableFuture<>();
    callers.execute(() -> next().run());
    waiting.add(() -> make(call, result));
    pending++;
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

  private synchronized Runnable next() {
    return waiting.remove();
  }

  /** The call ends before its callbacks begin, so that one of them may close the model. */
  private <T> void make(Supplier<T> call, CompletableFuture<T> result) {
    Runnable completion = () -> {};
    try {
      if (!result.isDone()) {
        T value = call.get();
        completion = () -> result.complete(value);
      }
    } catch (RuntimeException | Error failure) {
      completion = () -> result.completeExceptionally(failure);
    }
    synchronized (this) {
      pending--;
      endIfIdle();
    }
    completion.run();
  }

  private void endIfIdle() {
    if (closed && pending == 0) {
      if (callers != null) {
        callers.shutdown();
      }
      drained.complete(null);
    }
  }

  private static final class Caller extends ForkJoinWorkerThread {
    Caller(ForkJoinPool pool) {
      super(pool);
      setName("ingot-async");
    }
  }
}
