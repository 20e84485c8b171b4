package dev.ingot.runtime.table.row;

import dev.ingot.runtime.offheap.PageMemory;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * An array of records outside the heap, in pages of up to 64 MiB. Only the first page is ever
 * copied to grow, so a large slab has no peak of memory. New records are not initialised.
 */
public final class Slab implements AutoCloseable {
  private static final int PAGE_BYTES = 1 << 26;

  private final int recordBytes;
  private final int pageShift;
  private final int pageMask;
  private PageMemory[] memories = {};
  private ByteBuffer[] pages = {};
  private long capacity;

  public Slab(int recordBytes) {
    this.recordBytes = recordBytes;
    this.pageShift = Integer.numberOfTrailingZeros(Integer.highestOneBit(PAGE_BYTES / recordBytes));
    this.pageMask = (1 << pageShift) - 1;
  }

  public ByteBuffer page(long record) {
    return pages[(int) (record >>> pageShift)];
  }

  public int offset(long record) {
    return ((int) record & pageMask) * recordBytes;
  }

  long getLong(long record) {
    return page(record).getLong(offset(record));
  }

  /**
   * Replaces each of the first {@code count} record numbers with that record's first long. The
   * shorter this loop, the more of its cache misses overlap, so it reads no field.
   */
  void gather(long[] records, int count) {
    ByteBuffer[] buffers = pages;
    int shift = pageShift;
    int mask = pageMask;
    int bytes = recordBytes;
    for (int i = 0; i < count; i++) {
      long record = records[i];
      records[i] = buffers[(int) (record >>> shift)].getLong(((int) record & mask) * bytes);
    }
  }

  void putLong(long record, long value) {
    page(record).putLong(offset(record), value);
  }

  long capacity() {
    return capacity;
  }

  public long bytes() {
    return capacity * recordBytes;
  }

  /** Makes room for at least {@code records}. Buffers from {@link #page} are then out of date. */
  public void reserve(long records) {
    int pageRecords = pageMask + 1;
    if (capacity < Math.min(records, pageRecords)) {
      int room = (int) Math.min(pageRecords, Math.max(records, 2 * capacity));
      PageMemory larger = allocate(room);
      if (capacity > 0) {
        bufferOf(larger).put(0, pages[0], 0, (int) bytes());
      }
      close();
      append(larger, room);
    }
    while (capacity < records) {
      append(allocate(pageRecords), pageRecords);
    }
  }

  /** Frees the pages that the first {@code records} do not need. */
  void trim(long records) {
    int needed = (int) ((records + pageMask) >>> pageShift);
    if (needed < pages.length) {
      Arrays.stream(memories).skip(needed).forEach(PageMemory::close);
      memories = Arrays.copyOf(memories, needed);
      pages = Arrays.copyOf(pages, needed);
      capacity = (long) needed << pageShift;
    }
  }

  /** Frees all pages. The slab may grow again. */
  @Override
  public void close() {
    trim(0);
  }

  private PageMemory allocate(int records) {
    return new PageMemory((long) records * recordBytes);
  }

  private void append(PageMemory memory, int records) {
    memories = Arrays.copyOf(memories, memories.length + 1);
    pages = Arrays.copyOf(pages, memories.length);
    memories[memories.length - 1] = memory;
    pages[pages.length - 1] = bufferOf(memory);
    capacity += records;
  }

  private static ByteBuffer bufferOf(PageMemory memory) {
    return memory.span().buffer(0, PAGE_BYTES);
  }
}
