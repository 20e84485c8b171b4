package dev.ingot.runtime.dnnl;

import com.sun.jna.FunctionMapper;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import java.util.Map;

/**
 * The calling thread's OpenMP thread pool, on Linux. Ingot's JIT kernels run on the threads that
 * oneDNN's primitives do, so that no second pool competes for the cores.
 */
public final class ThreadPool {
  private static final Map<String, String> SYMBOLS =
      Map.of("parallel", "GOMP_parallel", "size", "omp_get_max_threads");

  private static final NativeLibrary OPEN_MP =
      NativeLibrary.getProcess(
          Map.of(
              com.sun.jna.Library.OPTION_FUNCTION_MAPPER,
              (FunctionMapper) (library, method) -> SYMBOLS.get(method.getName())));

  private static final long THREAD_NUMBER;
  private static final long YIELD = Pointer.nativeValue(OPEN_MP.getFunction("sched_yield"));
  private static final long SLEEP = Pointer.nativeValue(OPEN_MP.getFunction("usleep"));

  static {
    OpenMp.load();
    THREAD_NUMBER = Pointer.nativeValue(OPEN_MP.getFunction("omp_get_thread_num"));
    Native.register(ThreadPool.class, OPEN_MP);
  }

  private ThreadPool() {}

  /** Returns the address of a function that gives the number of the thread that calls it. */
  public static long threadNumberFunction() {
    return THREAD_NUMBER;
  }

  /** Returns the address of a function that lets another thread have the core. */
  public static long yieldFunction() {
    return YIELD;
  }

  /** Returns the address of a function that sleeps for some microseconds. */
  public static long sleepFunction() {
    return SLEEP;
  }

  /**
   * Calls a function on all threads, or on the caller alone, and waits. OpenMP would end the
   * threads that a thread pool of any other size leaves out.
   */
  public static void run(long function, long argument, boolean alone) {
    parallel(function, argument, alone ? 1 : 0, 0);
  }

  /** Returns the most threads that the thread pool has. */
  public static native int size();

  private static native void parallel(long function, long argument, int threads, int flags);
}
