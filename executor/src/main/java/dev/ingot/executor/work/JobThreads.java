package dev.ingot.executor.work;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;

/** Threads that take the items of a list in order, each as it becomes free. */
public final class JobThreads {
  /** What a thread does with an item. */
  @FunctionalInterface
  public interface ItemWork<T, R> {
    /**
     * Does one item. Long work calls {@link Cancellation#check} now and then.
     *
     * @return the result for this item
     */
    R apply(T item, Cancellation cancellation);
  }

  /** Tells running work whether another item has failed, or the job was interrupted. */
  public static final class Cancellation {
    private final AtomicReference<Throwable> failure;

    private Cancellation(AtomicReference<Throwable> failure) {
      this.failure = failure;
    }

    /** Throws a {@link CancellationException} if the work is no longer wanted. */
    public void check() {
      if (failure.get() != null) {
        throw new CancellationException();
      }
    }
  }

  private JobThreads() {}

  /**
   * Does all items on up to {@code count} threads, and returns the results in the items' order. The
   * first failure, or an interrupt, cancels the rest, and is thrown once all threads have ended.
   * The threads are never interrupted, because that would close the channels that they share.
   */
  public static <T, R> List<R> map(int count, List<T> items, ItemWork<T, R> work) {
    Map<Integer, R> results = new ConcurrentHashMap<>();
    AtomicInteger next = new AtomicInteger();
    AtomicReference<Throwable> failure = new AtomicReference<>();
    Cancellation cancellation = new Cancellation(failure);
    List<Thread> threads = new ArrayList<>();
    for (int number = 0; number < Math.min(count, items.size()); number++) {
      Runnable loop =
          () -> {
            for (int i = next.getAndIncrement(); i < items.size(); i = next.getAndIncrement()) {
              cancellation.check();
              results.put(i, work.apply(items.get(i), cancellation));
            }
          };
      Thread thread = new Thread(loop, "ingot-job-" + number);
      thread.setUncaughtExceptionHandler((ended, thrown) -> failure.compareAndSet(null, thrown));
      thread.start();
      threads.add(thread);
    }
    join(threads, failure);
    Throwable thrown = failure.get();
    if (thrown instanceof Error error) {
      throw error;
    }
    if (thrown != null) {
      throw thrown instanceof RuntimeException unchecked
          ? unchecked
          : new IllegalStateException(thrown);
    }
    return IntStream.range(0, items.size()).mapToObj(results::get).toList();
  }

  private static void join(List<Thread> threads, AtomicReference<Throwable> failure) {
    boolean interrupted = false;
    for (Thread thread : threads) {
      while (thread.isAlive()) {
        try {
          thread.join();
        } catch (InterruptedException e) {
          interrupted = true;
          failure.compareAndSet(null, new CancellationException("the job was interrupted"));
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
