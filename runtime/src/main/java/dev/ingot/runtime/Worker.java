package dev.ingot.runtime;

import java.lang.reflect.UndeclaredThrowableException;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * The thread of one stream. OpenMP starts a team for every thread that calls it, so callers hand
 * their work to a worker, and the number of native threads stays fixed. It serves one caller at a
 * time, and allocates nothing.
 */
final class Worker implements AutoCloseable {
  /**
   * How long either side yields its core before it sleeps, which spares short calls and calls in a
   * row their wake-ups. Neither spins: the two mostly share a core, as the kernels need all others.
   */
  private static final long YIELD_NANOS = 50_000;

  private final Thread thread;

  /** Set by the caller and cleared by the worker. Each write publishes the two fields below. */
  private volatile @Nullable Runnable task;

  private @Nullable Thread caller;
  private @Nullable Throwable failure;
  private volatile boolean closed;

  Worker(String name) {
    thread = new Thread(this::serve, name);
    thread.setDaemon(true);
    thread.start();
  }

  /** Runs {@code work} on the thread. An interrupt does not cut the wait short, and stays set. */
  void run(Runnable work) {
    caller = Thread.currentThread();
    task = work;
    LockSupport.unpark(thread);
    boolean interrupted = false;
    long since = System.nanoTime();
    while (task != null) {
      interrupted |= pause(since);
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    rethrowFailure();
  }

  /** Ends the thread, while no work is running. The OpenMP team ends with it. */
  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  private void serve() {
    long since = System.nanoTime();
    while (!closed) {
      Runnable work = task;
      if (work == null) {
        pause(since);
      } else {
        perform(work);
        since = System.nanoTime();
      }
    }
  }

  private void perform(Runnable work) {
    try {
      work.run();
    } catch (Throwable thrown) {
      failure = thrown;
    }
    Thread waiting = caller;
    caller = null;
    task = null;
    LockSupport.unpark(waiting);
  }

  /** Takes one step of a wait that began at {@code since}. It clears and returns an interrupt. */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  private boolean pause(long since) {
    if (System.nanoTime() - since < YIELD_NANOS) {
      Thread.yield();
    } else {
      LockSupport.park(this);
    }
    return Thread.interrupted();
  }

  private void rethrowFailure() {
    Throwable thrown = failure;
    failure = null;
    if (thrown instanceof RuntimeException exception) {
      throw exception;
    }
    if (thrown instanceof Error error) {
      throw error;
    }
    if (thrown != null) {
      throw new UndeclaredThrowableException(thrown);
    }
  }
}
