package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.JnaLoader;
import dev.ingot.runtime.ffi.OperatingSystem;

/** The operating system's calls for whole pages of memory. */
sealed interface Pages permits PosixPages, WindowsPages {
  static Pages current() {
    JnaLoader.load();
    return OperatingSystem.WINDOWS.isCurrent() ? WindowsPages.INSTANCE : PosixPages.INSTANCE;
  }

  /** Returns the address of new pages that can be read and written, or 0 if the system refuses. */
  long map(long bytes);

  void unmap(Span pages);

  /**
   * Makes pages executable and no longer writable, with their contents visible to every core's
   * instruction cache, and tells whether the system allowed it.
   */
  boolean makeExecutable(Span pages);

  /** Locks pages against swapping, and tells whether the system allowed it. */
  boolean pin(Span pages);

  /** Asks for huge pages, where the system gives them unasked by an administrator. */
  void preferHuge(Span pages);
}
