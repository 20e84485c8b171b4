package dev.ingot.runtime.offheap;

import dev.ingot.runtime.ffi.NativeFunction;
import dev.ingot.runtime.ffi.SharedLibrary;

/** Pages on Windows. */
final class WindowsPages implements Pages {
  static final WindowsPages INSTANCE = new WindowsPages();

  private static final int MEM_COMMIT_AND_RESERVE = 0x3000;
  private static final int MEM_RELEASE = 0x8000;
  private static final int PAGE_READWRITE = 4;
  private static final int PAGE_EXECUTE_READ = 0x20;
  private static final long CURRENT_PROCESS = -1;

  private final SharedLibrary kernel = SharedLibrary.system();
  private final NativeFunction allocate = kernel.function("VirtualAlloc");
  private final NativeFunction free = kernel.function("VirtualFree");
  private final NativeFunction protect = kernel.function("VirtualProtect");
  private final NativeFunction lock = kernel.function("VirtualLock");
  private final NativeFunction flushInstructions = kernel.function("FlushInstructionCache");

  private WindowsPages() {}

  @Override
  public long map(long bytes) {
    return allocate.call(0, bytes, MEM_COMMIT_AND_RESERVE, PAGE_READWRITE);
  }

  @Override
  public void unmap(Span pages) {
    free.call(pages.address(), 0, MEM_RELEASE);
  }

  @Override
  public boolean makeExecutable(Span pages) {
    try (NativeMemory former = new NativeMemory(Integer.BYTES)) {
      long report = former.span().address();
      return (int) protect.call(pages.address(), pages.bytes(), PAGE_EXECUTE_READ, report) != 0
          && (int) flushInstructions.call(CURRENT_PROCESS, pages.address(), pages.bytes()) != 0;
    }
  }

  @Override
  public boolean pin(Span pages) {
    return (int) lock.call(pages.address(), pages.bytes()) != 0;
  }

  @Override
  public void preferHuge(Span pages) {
    // Large pages need a privilege that ordinary accounts lack.
  }
}
