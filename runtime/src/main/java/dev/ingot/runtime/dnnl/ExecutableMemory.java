package dev.ingot.runtime.dnnl;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;

/** Owns pages of machine code. They are never writable and executable at once. */
public final class ExecutableMemory implements AutoCloseable {
  private static final int READ_WRITE = 3;
  private static final int READ_EXECUTE = 5;
  private static final int PRIVATE_ANONYMOUS = 0x22;
  private static final long FAILED = -1;

  static {
    Native.register(ExecutableMemory.class, Platform.C_LIBRARY_NAME);
  }

  private final Span span;

  /**
   * Copies {@code code} to the start of a page.
   *
   * @throws IngotException if the system refuses
   */
  public ExecutableMemory(byte[] code) {
    span = new Span(mmap(0, code.length, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0), code.length);
    if (span.address() == FAILED) {
      throw new IngotException("cannot allocate " + code.length + " bytes for machine code");
    }
    span.buffer(0, code.length).put(code);
    if (mprotect(span.address(), span.bytes(), READ_EXECUTE) != 0) {
      close();
      throw new IngotException(
          "the system does not let this process run the code that it generates");
    }
  }

  public long address() {
    return span.address();
  }

  @Override
  public void close() {
    munmap(span.address(), span.bytes());
  }

  private static native long mmap(
      long address, long bytes, int access, int flags, int file, long offset);

  private static native int mprotect(long address, long bytes, int access);

  private static native int munmap(long address, long bytes);
}
