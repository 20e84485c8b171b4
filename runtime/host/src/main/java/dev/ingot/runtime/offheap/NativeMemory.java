package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.runtime.ffi.SharedLibrary;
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
    allocation = JnaLoader.load().allocate(bytes + 2 * ALIGNMENT);
    if (allocation == 0) {
      throw new IngotException("cannot allocate " + bytes + " bytes of native memory");
    }
    span = new Span(aligned(allocation), bytes);
  }

  /** Hands the pages of freed blocks back to the system, which glibc does only when asked. */
  public static void trim() {
    SharedLibrary.system().find("malloc_trim").ifPresent(trim -> trim.call(0));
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
      JnaLoader.load().release(allocation);
      allocation = 0;
    }
  }
}
