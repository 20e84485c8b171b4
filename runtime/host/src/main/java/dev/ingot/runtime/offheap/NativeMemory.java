package dev.ingot.runtime.offheap;

import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;

/** Owns a block of uninitialised native memory that starts on a cache line. */
public final class NativeMemory implements AutoCloseable {
  public static final int ALIGNMENT = 64;

  private final Span span;
  private long allocation;

  /**
   * Allocates {@code bytes}.
   *
   * @throws IngotException if the system refuses
   */
  public NativeMemory(long bytes) {
    // One line is for the alignment, and one for kernels that load a whole vector at the end.
    allocation = Native.malloc(bytes + 2 * ALIGNMENT);
    if (allocation == 0) {
      throw new IngotException("cannot allocate " + bytes + " bytes of native memory");
    }
    span = new Span(aligned(allocation), bytes);
  }

  /**
   * Loads the native code through which all such memory is reached, unless that has been done.
   *
   * @throws IngotException if it cannot be unpacked, as on a full disk
   */
  public static void prepare() {
    try {
      Native.getLastError();
    } catch (LinkageError failure) {
      throw new IngotException(
          "JNA cannot be loaded: %s. -Djna.tmpdir names a folder for it"
              .formatted(failure.getMessage()),
          failure);
    }
  }

  /**
   * Has JNA describe C's types to libffi, as it must before it binds a first native method. That
   * takes as long as its search for libraries, which another thread can do meanwhile.
   *
   * @return whether this version of JNA has that step
   */
  public static boolean prepareDirectCalls() {
    try {
      Class.forName("com.sun.jna.Structure$FFIType");
      return true;
    } catch (ClassNotFoundException renamed) {
      return false;
    }
  }

  /** Hands the pages of freed blocks back to the system, which glibc does only when asked. */
  public static void trim() {
    try {
      NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
          .getFunction("malloc_trim")
          .invokeInt(new Object[] {0L});
    } catch (UnsatisfiedLinkError notGlibc) {
      // Other allocators decide that for themselves.
    }
  }

  /** Rounds up to a multiple of {@link #ALIGNMENT}. */
  public static long aligned(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  public Span span() {
    return span;
  }

  @Override
  public void close() {
    if (allocation != 0) {
      Native.free(allocation);
      allocation = 0;
    }
  }
}
