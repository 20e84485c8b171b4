package dev.ingot.runtime.ffi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.LongStream;

/** The environment variables of a Linux process, as native code reads them. */
public final class NativeEnvironment {
  private NativeEnvironment() {}

  /**
   * Hides the variables whose names are {@code hidden} from native code, while {@code action} runs.
   *
   * <p>{@code unsetenv} and {@code setenv} move and free an array that another thread may be
   * reading. So this points {@code environ} at a filtered copy instead, which is never freed.
   */
  public static <T> T without(Predicate<String> hidden, Supplier<T> action) {
    // Java copies the environment on first use, and must get all of it.
    if (System.getenv().keySet().stream().noneMatch(hidden)) {
      return action.get();
    }
    LongBuffer environ = words(SharedLibrary.system().address("environ"), 1);
    long whole = environ.get(0);
    long filtered = filtered(whole, hidden);
    environ.put(0, filtered);
    try {
      return action.get();
    } finally {
      // If another thread has called setenv meanwhile, the old array may be gone.
      if (environ.get(0) == filtered) {
        environ.put(0, whole);
      }
    }
  }

  /** Copies an array of pointers to {@code NAME=value}, which ends with a null. */
  private static long filtered(long array, Predicate<String> hidden) {
    long[] kept =
        LongStream.iterate(array, place -> place + Long.BYTES)
            .map(place -> words(place, 1).get())
            .takeWhile(entry -> entry != 0)
            .filter(entry -> !hidden.test(NativeStrings.at(entry).split("=", 2)[0]))
            .toArray();
    long copy = JnaLoader.load().allocate((kept.length + 1L) * Long.BYTES);
    words(copy, kept.length + 1L).put(kept).put(0);
    return copy;
  }

  private static LongBuffer words(long address, long count) {
    ByteBuffer bytes = JnaLoader.load().bufferAt(address, count * Long.BYTES);
    return bytes.order(ByteOrder.nativeOrder()).asLongBuffer();
  }
}
