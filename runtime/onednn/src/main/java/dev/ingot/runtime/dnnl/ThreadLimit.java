package dev.ingot.runtime.dnnl;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.runtime.offheap.Span;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.Map;

/**
 * Finds out whether Linux lets this process start more threads. libgomp ends the process if it
 * cannot start one, so it must never be the first to try.
 *
 * <p>Threads are started on trial. That is the only way to meet all limits at once: the user's
 * processes, those of each enclosing cgroup, the system's, and the address space for stacks.
 */
final class ThreadLimit {
  /** Threads for the JVM, which starts compilers and collectors whenever it likes. */
  private static final int SPARE = 2;

  /** A thread counts against the limits for a moment after it has been joined. */
  private static final long RELEASE_NANOS = 100_000_000;

  private static final int SEMAPHORE_BYTES = 64;
  private static final int STATX_BYTES = 256;
  private static final int STATX_NLINK = 4;
  private static final int NLINK_OFFSET = 16;

  /** It has a link for each thread, and two more. */
  private static final Span TASKS = cString("/proc/self/task");

  private static final Span STATUS = new NativeMemory(STATX_BYTES).span();
  private static final ByteBuffer STATUS_FIELDS = STATUS.buffer(0, STATX_BYTES);

  /** The number of threads that the process reached in the last trial. */
  private static int reached;

  static {
    FunctionMapper snakeCase =
        (library, method) -> method.getName().replaceAll("[A-Z]", "_$0").toLowerCase(Locale.ROOT);
    Native.register(
        ThreadLimit.class,
        NativeLibrary.getProcess(Map.of(Library.OPTION_FUNCTION_MAPPER, snakeCase)));
  }

  private ThreadLimit() {}

  /**
   * Runs {@code starter}, which starts {@code count} threads, if there is room for them.
   *
   * @throws IngotException if there is not
   */
  static synchronized void start(int count, Runnable starter) {
    tryStarting(count);
    starter.run();
  }

  /**
   * Checks that there is still room for {@code count} more threads. Unless the process has gained
   * threads since that was tried, it takes one system call and allocates nothing.
   *
   * @throws IngotException if there is not
   */
  static synchronized void requireRoom(int count) {
    if (threads() + count + SPARE > reached) {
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
      throw new IngotException(
          ("the thread pool needs room for %d more threads, but the system allows %d: run on fewer"
                  + " threads, or raise the limit on processes (ulimit -u, or a container's"
                  + " pids.max)")
              .formatted(count + SPARE, started));
    }
  }

  /** Returns how many of {@code count} threads could be alive together. */
  private static int startAndJoin(int count) {
    long wait = Pointer.nativeValue(NativeLibrary.getProcess().getFunction("sem_wait"));
    long[] handles = new long[count];
    long[] handle = new long[1];
    int started = 0;
    try (NativeMemory memory = new NativeMemory(SEMAPHORE_BYTES)) {
      long semaphore = memory.span().address();
      semInit(semaphore, 0, 0);
      while (started < count && pthreadCreate(handle, 0, wait, semaphore) == 0) {
        handles[started++] = handle[0];
      }
      for (int i = 0; i < started; i++) {
        semPost(semaphore);
      }
      for (int i = 0; i < started; i++) {
        pthreadJoin(handles[i], 0);
      }
    }
    return started;
  }

  /** Counts the threads of the process, native ones too. Without /proc it finds none. */
  private static int threads() {
    return statx(0, TASKS.address(), 0, STATX_NLINK, STATUS.address()) == 0
        ? STATUS_FIELDS.getInt(NLINK_OFFSET) - 2
        : 0;
  }

  private static Span cString(String text) {
    byte[] bytes = (text + '\0').getBytes(StandardCharsets.US_ASCII);
    Span span = new NativeMemory(bytes.length).span();
    span.buffer(0, bytes.length).put(bytes);
    return span;
  }

  private static native int pthreadCreate(long[] thread, long attributes, long body, long argument);

  private static native int pthreadJoin(long thread, long result);

  private static native int semInit(long semaphore, int shared, int value);

  private static native int semPost(long semaphore);

  private static native int statx(int folder, long path, int flags, int fields, long status);
}
