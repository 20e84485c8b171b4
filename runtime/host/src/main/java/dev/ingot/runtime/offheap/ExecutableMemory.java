package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.OperatingSystem;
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
    span = new Span(Pages.current().map(code.length), code.length);
    if (span.address() == 0) {
      throw new IngotException("cannot allocate " + code.length + " bytes for machine code");
    }
    span.buffer(0, code.length).put(code);
    if (!Pages.current().makeExecutable(span)) {
      close();
      throw new IngotException(
          "the system does not let this process run the code that it generates: %s, or try -Dingot.routines=false"
              .formatted(
                  OperatingSystem.MACOS.isCurrent()
                      ? "sign it with the entitlement com.apple.security.cs.allow-unsigned-executable-memory"
                      : "allow executable memory"));
    }
  }

  /**
   * Checks that this process may run code that it generates.
   *
   * @throws IngotException if it may not
   */
  public static void requireAllowed() {
    new ExecutableMemory(new byte[1]).close();
  }

  public long address() {
    return span.address();
  }

  @Override
  public void close() {
    Pages.current().unmap(span);
  }
}
