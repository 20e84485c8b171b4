package dev.ingot.runtime;

import dev.ingot.runtime.dnnl.Library;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.plan.PlanCache;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;

/**
 * The thread of one stream, with its plans. OpenMP starts a team for every thread that calls it, so
 * callers hand their work to a worker, and the number of native threads stays fixed.
 */
final class Worker implements AutoCloseable {
  private final ExecutorService thread;
  private final PlanCache plans;

  Worker(String name, int threads, Constants constants) {
    plans = new PlanCache(constants);
    thread =
        Executors.newSingleThreadExecutor(
            task -> {
              Thread created = new Thread(task, name);
              created.setDaemon(true);
              return created;
            });
    try {
      await(CompletableFuture.runAsync(() -> Library.useThreads(threads), thread));
    } catch (RuntimeException failure) {
      close();
      throw failure;
    }
  }

  /** Runs {@code work} on the thread. An interrupt does not cut the wait short, and stays set. */
  <T> T call(Function<PlanCache, T> work) {
    return await(CompletableFuture.supplyAsync(() -> work.apply(plans), thread));
  }

  /** Frees the plans, while no call is running. The OpenMP team ends with the thread. */
  @Override
  public void close() {
    thread.shutdown();
    plans.close();
  }

  private static <T> T await(CompletableFuture<T> outcome) {
    try {
      return outcome.join();
    } catch (CompletionException wrapper) {
      if (wrapper.getCause() instanceof Error error) {
        throw error;
      }
      throw wrapper.getCause() instanceof RuntimeException failure ? failure : wrapper;
    }
  }
}
