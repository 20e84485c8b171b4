package dev.ingot.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * A fair pool, such as that of a model's streams. Unlike a semaphore, waiting allocates nothing.
 */
final class FairPool<T> {
  /** A stack, so that a lone caller keeps meeting the stream whose plans and caches are warm. */
  private final Deque<T> idle = new ArrayDeque<>();

  private final Deque<Thread> waiting = new ArrayDeque<>();

  /** Waits for an item, or returns null if the thread is interrupted. The interrupt stays set. */
  @Nullable T take() {
    Thread caller = Thread.currentThread();
    if (caller.isInterrupted()) {
      return null;
    }
    T item = enqueue();
    while (item == null) {
      LockSupport.park(this);
      if (caller.isInterrupted()) {
        leave();
        return null;
      }
      item = poll();
    }
    return item;
  }

  /** Waits for an item. An interrupt does not cut the wait short, and stays set. */
  T takeUninterruptibly() {
    T item = enqueue();
    boolean interrupted = false;
    while (item == null) {
      LockSupport.park(this);
      interrupted |= Thread.interrupted();
      item = poll();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
    return item;
  }

  /** Adds an item, or returns one that was taken. */
  synchronized void give(T item) {
    idle.push(item);
    LockSupport.unpark(waiting.peek());
  }

  private synchronized @Nullable T enqueue() {
    waiting.add(Thread.currentThread());
    return poll();
  }

  /** The next in line gets the wake-up that may have been meant for this thread. */
  private synchronized void leave() {
    waiting.remove(Thread.currentThread());
    LockSupport.unpark(waiting.peek());
  }

  private synchronized @Nullable T poll() {
    if (idle.isEmpty() || waiting.peek() != Thread.currentThread()) {
      return null;
    }
    waiting.remove();
    T item = idle.pop();
    if (!idle.isEmpty()) {
      LockSupport.unpark(waiting.peek());
    }
    return item;
  }
}
