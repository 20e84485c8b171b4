package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Runs a store's asynchronous operations in order, on a thread that ends when it is idle. */
final class AsyncQueue {
  /** A caller that is further ahead than this waits, so the queue cannot eat the heap. */
  private static final int MAX_PENDING = 64;

  private final Semaphore room = new Semaphore(MAX_PENDING, true);
  private final AtomicReference<@Nullable Throwable> firstFailure = new AtomicReference<>();
  private final Executor thread =
      new ThreadPoolExecutor(
          0, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), AsyncQueue::daemon);

  CompletableFuture<Void> run(Runnable operation) {
    return supply(
            () -> {
              operation.run();
              return true;
            })
        .thenAccept(done -> {});
  }

  <T> CompletableFuture<T> supply(Supplier<T> operation) {
    room.acquireUninterruptibly();
    CompletableFuture<T> outcome = new CompletableFuture<>();
    thread.execute(
        () -> {
          try {
            outcome.complete(operation.get());
          } catch (RuntimeException | Error failure) {
            firstFailure.compareAndSet(null, failure);
            outcome.completeExceptionally(failure);
          } finally {
            room.release();
          }
        });
    // What a caller chains on may flush, so it must not run on the one thread.
    return outcome.whenCompleteAsync((result, failure) -> {});
  }

  /** Waits for every operation so far, and throws the first failure since the last flush. */
  void flush() {
    room.acquireUninterruptibly(MAX_PENDING);
    room.release(MAX_PENDING);
    Throwable failure = firstFailure.getAndSet(null);
    if (failure != null) {
      throw new IngotException(
          "an asynchronous operation failed: " + failure.getMessage(), failure);
    }
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "ingot-tables");
    thread.setDaemon(true);
    return thread;
  }
}
