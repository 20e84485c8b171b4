package dev.ingot.runtime.thread;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.tensor.IngotException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * A team of ordinary Java threads. The leader opens a round, works, closes the round, and waits
 * only for the followers that entered it. So a follower that is asleep, or that the system has put
 * aside, holds nothing up. Running a round allocates nothing.
 */
final class JavaThreadTeam implements ThreadTeam {
  /** How long an idle follower stays awake, which bridges the steps in Java and calls in a row. */
  private static final long AWAKE_NANOS =
      "passive".equalsIgnoreCase(System.getenv("OMP_WAIT_POLICY")) ? 0 : 2_000_000;

  /** A waiting thread spins so many times before it offers its core to other threads. */
  private static final int SPINS = 128;

  // The state holds the round's number, whether it is open, and the count of followers in it.
  private static final long FOLLOWERS_INSIDE = (1L << 31) - 1;
  private static final long OPEN = 1L << 31;
  private static final int ROUND_SHIFT = 32;

  private final AtomicLong state = new AtomicLong();

  /** The follower with the number n is at n - 1. */
  private final List<Follower> followers = new ArrayList<>();

  /** Opening a round publishes these two. */
  private long function;

  private long argument;
  private volatile boolean closed;

  /**
   * Starts the followers of a team of {@code size} threads.
   *
   * @throws IngotException if the system allows too few threads
   */
  JavaThreadTeam(int size) {
    String leader = Thread.currentThread().getName();
    for (int number = 1; number < size; number++) {
      followers.add(new Follower(leader + "-" + number, number));
    }
    int started = 0;
    try {
      for (Follower follower : followers) {
        follower.thread.start();
        started++;
      }
    } catch (OutOfMemoryError refused) {
      close();
      throw ThreadLimit.exceeded(size - 1, started);
    }
  }

  @Override
  public void run(long function, long argument) {
    this.function = function;
    this.argument = argument;
    state.addAndGet((1L << ROUND_SHIFT) + OPEN);
    try {
      wakeChildren(0);
      call(0);
    } finally {
      state.addAndGet(-OPEN);
      for (long tries = 0; (state.get() & FOLLOWERS_INSIDE) != 0; tries++) {
        pause(tries);
      }
    }
  }

  @Override
  public long threadNumberFunction() {
    return 0;
  }

  /** Ends the followers, and waits for that, so that other threads can take their place. */
  @Override
  public void close() {
    closed = true;
    followers.forEach(follower -> LockSupport.unpark(follower.thread));
    boolean interrupted = false;
    for (Follower follower : followers) {
      while (follower.thread.isAlive()) {
        try {
          follower.thread.join();
        } catch (InterruptedException later) {
          interrupted = true;
        }
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }

  private void call(int number) {
    NativeFunction.callAt(function, argument, number);
  }

  /** Threads wake each other along a binary tree, since each wake-up is a system call. */
  private void wakeChildren(int number) {
    for (int i = 2 * number; i < Math.min(2 * number + 2, followers.size()); i++) {
      if (followers.get(i).asleep) {
        LockSupport.unpark(followers.get(i).thread);
      }
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // Only speed depends on the yield.
  private static void pause(long tries) {
    if (tries < SPINS) {
      Thread.onSpinWait();
    } else {
      Thread.yield();
    }
  }

  private final class Follower implements Runnable {
    private final int number;
    private final Thread thread;
    private volatile boolean asleep;
    private long lastRound;

    Follower(String name, int number) {
      this.number = number;
      thread = new Thread(this, name);
      thread.setDaemon(true);
    }

    @Override
    public void run() {
      for (sleepUntilNextRound(); !closed; sleepUntilNextRound()) {
        do {
          wakeChildren(number);
          takePart();
        } while (nextRoundComesSoon());
      }
    }

    private void takePart() {
      long entered = state.getAndIncrement();
      try {
        lastRound = entered >>> ROUND_SHIFT;
        if ((entered & OPEN) != 0) {
          call(number);
        }
      } finally {
        state.decrementAndGet();
      }
    }

    private boolean nextRoundComesSoon() {
      long since = System.nanoTime();
      for (long tries = 0; !hasNewRound(); tries++) {
        if (closed || System.nanoTime() - since >= AWAKE_NANOS) {
          return false;
        }
        pause(tries);
      }
      return true;
    }

    private void sleepUntilNextRound() {
      asleep = true;
      while (!hasNewRound() && !closed) {
        LockSupport.park(this);
        // An interrupt that stayed set would keep the thread from ever sleeping again.
        Thread.interrupted();
      }
      asleep = false;
    }

    private boolean hasNewRound() {
      return state.get() >>> ROUND_SHIFT != lastRound;
    }
  }
}
