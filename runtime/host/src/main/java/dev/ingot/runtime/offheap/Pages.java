package dev.ingot.runtime.offheap;

import com.sun.jna.Native;
import com.sun.jna.Platform;

/** Linux's calls for pages of memory. */
final class Pages {
  static final int READ_WRITE = 3;
  static final int READ_EXECUTE = 5;
  static final int PRIVATE_ANONYMOUS = 0x22;
  static final int HUGE = 14;
  static final long FAILED = -1;

  static {
    Native.register(Pages.class, Platform.C_LIBRARY_NAME);
  }

  private Pages() {}

  static native long mmap(long address, long bytes, int access, int flags, int file, long offset);

  static native int mprotect(long address, long bytes, int access);

  static native int madvise(long address, long bytes, int advice);

  static native int mlock(long address, long bytes);

  static native int munmap(long address, long bytes);
}
