package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.ffi.SharedLibrary;
import java.util.Optional;

/**
 * Pages on Linux and macOS.
 *
 * <p>Code is written first and made executable afterwards, on macOS too. Apple's other way, {@code
 * MAP_JIT}, is closed to Java code: a hardened process may have one such region, which is the JVM's
 * code cache, and a thread that makes it writable could no longer run its own compiled methods.
 */
final class PosixPages implements Pages {
  static final PosixPages INSTANCE = new PosixPages();

  private static final int READ_WRITE = 3;
  private static final int READ_EXECUTE = 5;
  private static final int PRIVATE = 2;
  private static final int LINUX_ANONYMOUS = 0x20;
  private static final int BSD_ANONYMOUS = 0x1000;
  private static final int MADV_HUGEPAGE = 14;
  private static final long FAILED = -1;

  private final boolean isLinux = OperatingSystem.LINUX.isCurrent();
  private final SharedLibrary libc = SharedLibrary.system();
  private final NativeFunction mmap = libc.function("mmap");
  private final NativeFunction munmap = libc.function("munmap");
  private final NativeFunction mprotect = libc.function("mprotect");
  private final NativeFunction madvise = libc.function("madvise");
  private final NativeFunction mlock = libc.function("mlock");

  /** Linux needs no such call: it cleans the caches when a page first becomes executable. */
  private final Optional<NativeFunction> invalidateInstructions =
      isLinux ? Optional.empty() : libc.find("sys_icache_invalidate");

  private PosixPages() {}

  @Override
  public long map(long bytes) {
    int flags = PRIVATE | (isLinux ? LINUX_ANONYMOUS : BSD_ANONYMOUS);
    long address = mmap.call(0, bytes, READ_WRITE, flags, -1, 0);
    return address == FAILED ? 0 : address;
  }

  @Override
  public void unmap(Span pages) {
    munmap.call(pages.address(), pages.bytes());
  }

  @Override
  public boolean makeExecutable(Span pages) {
    if ((int) mprotect.call(pages.address(), pages.bytes(), READ_EXECUTE) != 0) {
      return false;
    }
    invalidateInstructions.ifPresent(function -> function.call(pages.address(), pages.bytes()));
    return true;
  }

  @Override
  public boolean pin(Span pages) {
    return (int) mlock.call(pages.address(), pages.bytes()) == 0;
  }

  @Override
  public void preferHuge(Span pages) {
    if (isLinux) {
      madvise.call(pages.address(), pages.bytes(), MADV_HUGEPAGE);
    }
  }
}
