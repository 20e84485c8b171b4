package dev.ingot.runtime.thread;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.tensor.IngotException;
import java.util.function.Supplier;

/**
 * The calling thread's pool, on which JIT kernels run. A thread that has started none works alone.
 *
 * <p>A pool starts with threads of its own. oneDNN can only run on OpenMP's, and two teams that
 * wait actively would fight over the cores. So a pool whose thread uses oneDNN moves to that team.
 */
public final class ThreadPool {
  private static final ThreadLocal<ThreadPool> CURRENT =
      ThreadLocal.withInitial(() -> new ThreadPool(1));

  private final int size;
  private ThreadTeam team;

  private ThreadPool(int size) {
    this.size = size;
    this.team = new JavaThreadTeam(size);
  }

  /**
   * Gives the calling thread a pool of {@code size} threads, itself included.
   *
   * @throws IngotException if the system allows too few threads
   */
  public static void start(int size) {
    if (size != size()) {
      stop();
      CURRENT.set(new ThreadPool(size));
    }
  }

  /** Ends the threads of the calling thread's pool. */
  public static void stop() {
    CURRENT.get().team.close();
    CURRENT.remove();
  }

  public static int size() {
    return CURRENT.get().size;
  }

  /** Returns the threads that the pool runs on now. */
  public static ThreadTeam team() {
    return CURRENT.get().team;
  }

  /** Ends the pool's threads, to make room for those of {@code successor}, and runs on these. */
  public static void moveTo(Supplier<ThreadTeam> successor) {
    ThreadPool pool = CURRENT.get();
    pool.team.close();
    pool.team = successor.get();
  }

  /** Returns the address of a function that lets another thread have the core. */
  public static long yieldFunction() {
    return Waits.YIELD.address();
  }

  /** Returns the address of a function that sleeps: for microseconds, on Windows milliseconds. */
  public static long sleepFunction() {
    return Waits.SLEEP.address();
  }

  /** Calls {@code function(argument, 0)} on the calling thread, and lets the others sleep. */
  public static void runAlone(long function, long argument) {
    NativeFunction.callAt(function, argument, 0);
  }

  private static final class Waits {
    private static final boolean WINDOWS = OperatingSystem.WINDOWS.isCurrent();
    static final NativeFunction YIELD =
        NativeFunction.ofC(WINDOWS ? "SwitchToThread" : "sched_yield");
    static final NativeFunction SLEEP = NativeFunction.ofC(WINDOWS ? "Sleep" : "usleep");

    private Waits() {}
  }
}
