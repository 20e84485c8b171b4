package dev.ingot.runtime.thread;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A computation on a short-lived thread of its own, for a model's start. Unlike a future, it throws
 * its failure as it is, cannot be abandoned by an interrupt, and starts in no time in a cold JVM.
 */
public final class Fork<T> {
  private final Supplier<T> computation;
  private boolean done;
  private @Nullable T result;
  private @Nullable Throwable failure;

  private Fork(Supplier<T> computation) {
    this.computation = computation;
  }

  /** Starts {@code computation}. If the system allows no more threads, {@link #join} runs it. */
  public static <T> Fork<T> start(String name, Supplier<T> computation) {
    Fork<T> fork = new Fork<>(computation);
    Thread thread = new Thread(fork::compute, name);
    thread.setDaemon(true);
    try {
      thread.start();
    } catch (OutOfMemoryError noThread) {
      // Whoever comes first computes, and that is now the caller of join.
    }
    return fork;
  }

  /** Runs {@code worker} on so many threads, the caller's included, and waits for all of them. */
  public static void runOn(int threads, String name, Runnable worker) {
    Supplier<Boolean> computation =
        () -> {
          worker.run();
          return true;
        };
    List<Fork<Boolean>> forks = new ArrayList<>(List.of(new Fork<>(computation)));
    while (forks.size() < threads) {
      forks.add(start(name, computation));
    }
    forks.forEach(Fork::compute);
    forks.forEach(Fork::join);
  }

  /** Waits for the result, or throws what the computation threw. */
  public synchronized T join() {
    compute();
    if (failure instanceof RuntimeException exception) {
      throw exception;
    }
    if (failure instanceof Error error) {
      throw error;
    }
    return Objects.requireNonNull(result);
  }

  private synchronized void compute() {
    if (!done) {
      done = true;
      try {
        result = computation.get();
      } catch (RuntimeException | Error thrown) {
        failure = thrown;
      }
    }
  }
}
