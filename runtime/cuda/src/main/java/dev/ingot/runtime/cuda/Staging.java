package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.cuda.driver.PinnedMemory;
import dev.ingot.runtime.cuda.driver.Transfer;
import dev.ingot.runtime.offheap.PageMemory;
import dev.ingot.runtime.offheap.Span;

/** Owns pinned memory of whole pages, which both a disk and the GPU can copy to and from. */
final class Staging implements AutoCloseable {
  /** Larger copies are no faster. */
  private static final long MAX_BYTES = 8 << 20;

  private final PinnedMemory pinned;
  private final long skipped;
  private final PageMemory pages;

  /** Allocates {@code wanted} bytes, within what is useful. */
  Staging(long wanted) {
    long bytes = PageMemory.wholePages(Math.max(1, Math.min(wanted, MAX_BYTES)));
    pinned = new PinnedMemory(bytes + PageMemory.PAGE_BYTES);
    long address = pinned.address();
    skipped = PageMemory.wholePages(address) - address;
    pages = PageMemory.over(new Span(address + skipped, bytes));
  }

  PageMemory pages() {
    return pages;
  }

  long bytes() {
    return pages.span().bytes();
  }

  /** Pairs its first {@code count} bytes with those at {@code offset} on the GPU. */
  Transfer with(DeviceMemory device, long offset, long count) {
    return new Transfer(pinned, skipped, device, offset, count);
  }

  @Override
  public void close() {
    pinned.close();
  }
}
