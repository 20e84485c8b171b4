package dev.ingot.runtime.ffi;

/**
 * A C function of up to six integers or pointers. A call allocates nothing, and returns the whole
 * result register, so cast it to {@code int} if that is the function's type.
 *
 * <p>Every call passes six words, since the 64-bit calling conventions let a function ignore those
 * that it does not take.
 */
public record NativeFunction(long address) {
  /**
   * Returns a function of the C library, or of kernel32 on Windows.
   *
   * @throws UnsatisfiedLinkError if there is none
   */
  public static NativeFunction ofC(String name) {
    return SharedLibrary.system().function(name);
  }

  /** Calls the function at {@code address}, for a caller that may not allocate even this record. */
  public static void callAt(long address, long a, long b) {
    CallFrame.current().call(address, a, b, 0, 0, 0, 0);
  }

  public long call() {
    return call(0, 0, 0, 0, 0, 0);
  }

  public long call(long a) {
    return call(a, 0, 0, 0, 0, 0);
  }

  public long call(long a, long b) {
    return call(a, b, 0, 0, 0, 0);
  }

  public long call(long a, long b, long c) {
    return call(a, b, c, 0, 0, 0);
  }

  public long call(long a, long b, long c, long d) {
    return call(a, b, c, d, 0, 0);
  }

  public long call(long a, long b, long c, long d, long e, long f) {
    return CallFrame.current().call(address, a, b, c, d, e, f);
  }
}
