package dev.ingot.runtime.ffi;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** What Ingot uses of JNA's native library. {@link JnaLoader#load} gives the one instance. */
public interface Jna {
  /** Calls {@code malloc}, and returns 0 if that fails. */
  long allocate(long bytes);

  void release(long address);

  /** Returns a buffer over memory that something else owns. */
  ByteBuffer bufferAt(long address, long bytes);

  /** Returns where a direct buffer starts, whatever its position. */
  long addressOf(Buffer direct);

  /**
   * Opens a library for good, or the process itself for null, and returns its handle.
   *
   * @throws UnsatisfiedLinkError if the system cannot
   */
  long openLibrary(@Nullable String name);

  /**
   * Returns the address of a function or a variable.
   *
   * @throws UnsatisfiedLinkError if the library has none of that name
   */
  long symbol(long library, String name);

  /** Returns libffi's description of a function type, in the system's calling convention. */
  long signature(long resultType, int parameters, long parameterTypes);

  /** Calls a function through libffi, given the address of a pointer to each argument. */
  void call(long signature, long function, long result, long arguments);
}
