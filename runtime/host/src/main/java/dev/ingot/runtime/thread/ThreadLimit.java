package dev.ingot.runtime.thread;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.ffi.SharedLibrary;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * Finds out whether Linux lets this process start more threads. libgomp ends the process if it
 * cannot start one, so it must never be the first to try.
 *
 * <p>Threads are started on trial. That is the only way to meet all limits at once: the user's
 * processes, those of each enclosing cgroup, the system's, and the address space for stacks.
 */
public final class ThreadLimit {
  /** Threads for the JVM, which starts compilers and collectors whenever it likes. */
  private static final int SPARE = 2;

  /** A thread counts against the limits for a moment after it has been joined. */
  private static final long RELEASE_NANOS = 100_000_000;

  private static final int SEMAPHORE_BYTES = 64;
  private static final int STATX_BYTES = 256;
  private static final int STATX_NLINK = 4;
  private static final int NLINK_OFFSET = 16;

  private static final Optional<NativeFunction> STATX = SharedLibrary.system().find("statx");

  /** This folder's link count is the number of threads, plus two. */
  private static final Span TASKS = cString("/proc/self/task");

  private static final Span STATUS = new NativeMemory(STATX_BYTES).span();
  private static final ByteBuffer STATUS_FIELDS = STATUS.buffer(0, STATX_BYTES);

  /** The number of threads that the process reached in the last trial. */
  private static int reached;

  private ThreadLimit() {}

  /**
   * Runs {@code starter}, which starts {@code count} threads, if there is room for them.
   *
   * @throws IngotException if there is not
   */
  public static synchronized void start(int count, Runnable starter) {
    if (OperatingSystem.LINUX.isCurrent()) {
      tryStarting(count);
    }
    starter.run();
  }

  /**
   * Checks that there is still room for {@code count} more threads. Unless the process has gained
   * threads since that was tried, it takes one system call and allocates nothing.
   *
   * @throws IngotException if there is not
   */
  public static synchronized void requireRoom(int count) {
    if (OperatingSystem.LINUX.isCurrent() && threads() + count + SPARE > reached) {
      tryStarting(count);
    }
  }

  @SuppressWarnings("ThreadPriorityCheck") // The yield only shortens a wait.
  private static void tryStarting(int count) {
    int before = threads();
    int started = startAndJoin(count + SPARE);
    reached = before + started;
    long since = System.nanoTime();
    while (threads() > before && System.nanoTime() - since < RELEASE_NANOS) {
      Thread.yield();
    }
    if (started < count + SPARE) {
      throw exceeded(count + SPARE, started);
    }
  }

  static IngotException exceeded(int needed, int allowed) {
    return new IngotException(
        ("the thread pool needs room for %d more threads, but the system allows %d: run on fewer"
                + " threads, or raise the limit on processes (ulimit -u, or a container's"
                + " pids.max)")
            .formatted(needed, allowed));
  }

  /** Returns how many of {@code count} threads could be alive together. */
  private static int startAndJoin(int count) {
    SharedLibrary libc = SharedLibrary.system();
    NativeFunction create = libc.function("pthread_create");
    NativeFunction join = libc.function("pthread_join");
    NativeFunction post = libc.function("sem_post");
    long wait = libc.function("sem_wait").address();
    int started = 0;
    try (NativeMemory memory = new NativeMemory(SEMAPHORE_BYTES);
        NativeMemory handles = new NativeMemory((long) count * Long.BYTES)) {
      long semaphore = memory.span().address();
      libc.function("sem_init").call(semaphore, 0, 0);
      long next = handles.span().address();
      while (started < count && (int) create.call(next, 0, wait, semaphore) == 0) {
        started++;
        next += Long.BYTES;
      }
      for (int i = 0; i < started; i++) {
        post.call(semaphore);
      }
      ByteBuffer threads = handles.span().buffer(0, started * Long.BYTES);
      while (threads.hasRemaining()) {
        join.call(threads.getLong(), 0);
      }
    }
    return started;
  }

  /** Counts the threads of the process, native ones too. Without /proc it finds none. */
  private static int threads() {
    return STATX.isPresent()
            && (int) STATX.get().call(0, TASKS.address(), 0, STATX_NLINK, STATUS.address(), 0) == 0
        ? STATUS_FIELDS.getInt(NLINK_OFFSET) - 2
        : 0;
  }

  private static Span cString(String text) {
    byte[] bytes = (text + '\0').getBytes(StandardCharsets.US_ASCII);
    Span span = new NativeMemory(bytes.length).span();
    span.buffer(0, bytes.length).put(bytes);
    return span;
  }
}
