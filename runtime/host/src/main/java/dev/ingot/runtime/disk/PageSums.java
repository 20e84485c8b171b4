package dev.ingot.runtime.disk;

import static dev.ingot.runtime.offheap.PageMemory.PAGE_BYTES;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * Computes the CRC-32C of each of some pages, for one thread. The time goes into waiting for
 * memory, and a processor fetches ahead only within a page. So a few pages are summed in turns.
 */
final class PageSums {
  private static final int PAGES_AT_ONCE = 4;
  private static final int TURN_BYTES = 512;

  private final CRC32C[] running = new CRC32C[PAGES_AT_ONCE];
  private int[] sums = {};

  PageSums() {
    Arrays.setAll(running, any -> new CRC32C());
  }

  /** Returns an array, valid until the next call, that starts with the sums of so many pages. */
  int[] of(ByteBuffer memory, int start, int pages) {
    if (sums.length < pages) {
      sums = new int[pages];
    }
    for (int first = 0; first < pages; first += PAGES_AT_ONCE) {
      int count = Math.min(PAGES_AT_ONCE, pages - first);
      for (int done = 0; done < PAGE_BYTES; done += TURN_BYTES) {
        for (int i = 0; i < count; i++) {
          int at = start + (first + i) * PAGE_BYTES + done;
          running[i].update(memory.limit(at + TURN_BYTES).position(at));
        }
      }
      for (int i = 0; i < count; i++) {
        sums[first + i] = (int) running[i].getValue();
        running[i].reset();
      }
    }
    return sums;
  }
}
