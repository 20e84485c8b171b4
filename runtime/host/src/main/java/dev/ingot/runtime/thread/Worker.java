package dev.ingot.runtime.thread;

import dev.ingot.tensor.IngotException;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The thread of one stream. A thread pool belongs to the thread that leads it, so callers hand
 * their work to a worker, and the number of native threads stays fixed. It serves one caller at a
 * time, and allocates nothing.
 */
public final class Worker implements AutoCloseable {
  /**
   * How long either side yields its core before it sleeps, which spares short calls and calls in a
   * row their wake-ups. Neither spins: the two mostly share a core, as the kernels need all others.
   */
  private static final long YIELD_NANOS = 50_000;

  private final Thread thread;
  private final Interruptible sections = new Interruptible();

  /** Set by the caller and cleared by the worker. Each write publishes the two fields below. */
  private volatile @Nullable Runnable task;

  private @Nullable Thread caller;
  private @Nullable Throwable failure;
  private volatile boolean closed;

  /** Completes when the last work that a caller has left is over. */
  private volatile CompletableFuture<Void> abandoned = CompletableFuture.completedFuture(null);

  private volatile LongSupplier chore = () -> Long.MAX_VALUE;

  public Worker(String name) {
    thread = new Thread(this::serve, name);
    thread.setDaemon(true);
    try {
      thread.start();
    } catch (OutOfMemoryError refused) {
      throw new IngotException(
          "cannot start the thread %s: raise the limit on processes (ulimit -u, or a container's pids.max)"
              .formatted(name),
          refused);
    }
  }

  /**
   * Runs {@code work} on the thread. An interrupt stays set, and ends the wait unless the work is
   * past its last {@link Interruptible} section.
   *
   * @throws java.util.concurrent.CancellationException if it does. The work may still be running
   *     then, so give the worker to the next caller only {@linkplain #whenIdle when it is idle}.
   */
  public void run(Runnable work) {
    sections.reset();
    failure = null;
    caller = Thread.currentThread();
    task = work;
    LockSupport.unpark(thread);
    boolean interrupted = false;
    long since = System.nanoTime();
    while (task != null) {
      if (pause(since, Long.MAX_VALUE)) {
        interrupted = true;
        if (abandon()) {
          Thread.currentThread().interrupt();
          throw Interruptible.cancellation();
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    rethrowFailure();
  }

  /**
   * Has the thread run {@code chore} after each piece of work, and again while it waits for more.
   * The chore returns the nanoseconds until it is next due, and must not throw.
   */
  public void betweenCalls(LongSupplier chore) {
    this.chore = chore;
  }

  /** Runs {@code action} now, or on the thread when work that its caller has left is over. */
  @SuppressWarnings("FutureReturnValueIgnored") // Nobody waits for the action.
  public void whenIdle(Runnable action) {
    if (abandoned.isDone()) {
      action.run();
    } else {
      abandoned.thenRun(action);
    }
  }

  /** Ends the thread, while no work is running. Its thread pool ends with it. */
  @Override
  public void close() {
    closed = true;
    LockSupport.unpark(thread);
  }

  /** Holding the lock of the sections keeps the work from ending before it is marked. */
  private boolean abandon() {
    synchronized (sections) {
      boolean mayLeave = sections.interrupt();
      if (mayLeave) {
        abandoned = new CompletableFuture<>();
      }
      return mayLeave;
    }
  }

  private void serve() {
    sections.install();
    long since = System.nanoTime();
    while (!closed) {
      long untilChore = chore.getAsLong();
      Runnable work = task;
      if (work == null) {
        pause(since, untilChore);
      } else {
        perform(work);
        since = System.nanoTime();
      }
    }
    ThreadPool.stop();
  }

  private void perform(Runnable work) {
    try {
      work.run();
    } catch (Throwable thrown) {
      failure = thrown;
    }
    Thread waiting = caller;
    CompletableFuture<Void> left = abandoned;
    caller = null;
    task = null;
    if (left.isDone()) {
      LockSupport.unpark(waiting);
    } else {
      left.complete(null);
    }
  }

  /**
   * Takes one step, of up to {@code maxNanos}, of a wait that began at {@code since}. It clears and
   * returns an interrupt.
   */
  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  private boolean pause(long since, long maxNanos) {
    if (System.nanoTime() - since < YIELD_NANOS) {
      Thread.yield();
    } else if (maxNanos == Long.MAX_VALUE) {
      LockSupport.park(this);
    } else {
      LockSupport.parkNanos(this, maxNanos);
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
