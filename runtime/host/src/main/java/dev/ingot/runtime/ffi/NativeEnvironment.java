package dev.ingot.runtime.ffi;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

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
    Pointer environ = new Pointer(SharedLibrary.system().address("environ"));
    Pointer whole = environ.getPointer(0);
    Pointer filtered =
        nullTerminated(
            Stream.of(whole.getPointerArray(0))
                .filter(entry -> !hidden.test(entry.getString(0).split("=", 2)[0]))
                .toList());
    environ.setPointer(0, filtered);
    try {
      return action.get();
    } finally {
      // If another thread has called setenv meanwhile, the old array may be gone.
      if (filtered.equals(environ.getPointer(0))) {
        environ.setPointer(0, whole);
      }
    }
  }

  private static Pointer nullTerminated(List<Pointer> entries) {
    int length = entries.size() + 1;
    Pointer array = new Pointer(Native.malloc((long) length * Native.POINTER_SIZE));
    array.write(0, entries.toArray(new Pointer[length]), 0, length);
    return array;
  }
}
