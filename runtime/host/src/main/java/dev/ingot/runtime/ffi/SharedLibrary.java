package dev.ingot.runtime.ffi;

import java.util.Optional;

/** A native library, which stays loaded for the life of the process. */
public final class SharedLibrary {
  private final long handle;

  private SharedLibrary(long handle) {
    this.handle = handle;
  }

  /**
   * Loads the library at a path, or of a name that the system knows.
   *
   * @throws UnsatisfiedLinkError if the system cannot
   */
  public static SharedLibrary open(String name) {
    return new SharedLibrary(JnaLoader.load().openLibrary(name));
  }

  /** Returns the system's own functions: on Unix all that the process has, on Windows kernel32. */
  public static SharedLibrary system() {
    return new SharedLibrary(
        JnaLoader.load().openLibrary(OperatingSystem.WINDOWS.isCurrent() ? "kernel32" : null));
  }

  /**
   * Returns a function that the library must have.
   *
   * @throws UnsatisfiedLinkError if it does not
   */
  public NativeFunction function(String name) {
    return new NativeFunction(address(name));
  }

  /** Returns a function that only some versions of the library have. */
  public Optional<NativeFunction> find(String name) {
    try {
      return Optional.of(function(name));
    } catch (UnsatisfiedLinkError absent) {
      return Optional.empty();
    }
  }

  long address(String symbol) {
    return JnaLoader.load().symbol(handle, symbol);
  }
}
