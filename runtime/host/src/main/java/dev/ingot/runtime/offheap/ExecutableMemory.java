package dev.ingot.runtime.offheap;

import dev.ingot.tensor.IngotException;

/** Owns pages of machine code. They are never writable and executable at once. */
public final class ExecutableMemory implements AutoCloseable {
  private final Span span;

  /**
   * Copies {@code code} to the start of a page.
   *
   * @throws IngotException if the system refuses
   */
  public ExecutableMemory(byte[] code) {
    span =
        new Span(
            Pages.mmap(0, code.length, Pages.READ_WRITE, Pages.PRIVATE_ANONYMOUS, -1, 0),
            code.length);
    if (span.address() == Pages.FAILED) {
      throw new IngotException("cannot allocate " + code.length + " bytes for machine code");
    }
    span.buffer(0, code.length).put(code);
    if (Pages.mprotect(span.address(), span.bytes(), Pages.READ_EXECUTE) != 0) {
      close();
      throw new IngotException(
          "the system does not let this process run the code that it generates: allow executable memory, or try -Dingot.routines=false");
    }
  }

  public long address() {
    return span.address();
  }

  @Override
  public void close() {
    Pages.munmap(span.address(), span.bytes());
  }
}
