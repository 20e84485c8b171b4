package dev.ingot.runtime.table.row;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.lang.invoke.VarHandle;
import java.util.function.Predicate;

/**
 * Rows in the order of their creation, and an open hash table over them. An entry of that index is
 * 32 bits of a key's hash and the row's number plus one, so the index grows without reading a row.
 *
 * <p>Any threads may find rows while one thread adds them. All other changes need exclusive access.
 */
public final class RowMap implements AutoCloseable {
  public static final int ABSENT = -1;

  private static final int MIN_BITS = 6;

  private final Slab rows;
  private final int width;
  private Slab index;
  private int bits = MIN_BITS;
  private int size;

  public RowMap(int width) {
    this.width = width;
    this.rows = new Slab(RowView.bytes(width));
    this.index = emptyIndex(bits);
  }

  public int size() {
    return size;
  }

  public long bytes() {
    return rows.bytes() + index.bytes();
  }

  /** Moves {@code view} to a row. */
  public RowView row(int number, RowView view) {
    return view.at(rows.page(number), rows.offset(number));
  }

  /** Returns the number of the row of {@code key}, or {@link #ABSENT}. */
  public int find(long key) {
    int hash = hash(key);
    for (long slot = home(hash); ; slot = next(slot)) {
      long entry = index.getLong(slot);
      VarHandle.acquireFence();
      int number = (int) entry - 1;
      if (number == ABSENT || (hashOf(entry) == hash && rows.getLong(number) == key)) {
        return number;
      }
    }
  }

  /**
   * Finds {@code count} keys from {@code from} on, and leaves their rows in the cache. Each key has
   * two loads that miss. Both are made in loops that do not branch on what they load, so that the
   * processor has many under way at once.
   *
   * @param loaded is overwritten
   */
  public void find(long[] keys, int from, int count, int[] numbers, long[] loaded) {
    for (int i = 0; i < count; i++) {
      numbers[i] = hash(keys[from + i]);
      loaded[i] = home(numbers[i]);
    }
    index.gather(loaded, count);
    for (int i = 0; i < count; i++) {
      long entry = loaded[i];
      for (long slot = home(numbers[i]); hashOf(entry) != numbers[i] && entry != 0; ) {
        slot = next(slot);
        entry = index.getLong(slot);
      }
      numbers[i] = (int) entry - 1;
      loaded[i] = Math.max(numbers[i], 0);
    }
    VarHandle.acquireFence();
    rows.gather(loaded, rows.capacity() == 0 ? 0 : count);
    for (int i = 0; i < count; i++) {
      if (numbers[i] != ABSENT && loaded[i] != keys[from + i]) {
        numbers[i] = find(keys[from + i]);
      }
    }
  }

  /** Tells whether a row can be added without {@link #reserve}. */
  public boolean hasRoom() {
    return size < rows.capacity() && size < Math.min(limit(bits), Tensor.MAX_ELEMENTS);
  }

  /** Makes room for {@code more} rows. */
  public void reserve(int more) {
    long wanted = (long) size + more;
    if (wanted > Tensor.MAX_ELEMENTS) {
      throw new IngotException("an embedded table holds up to " + Tensor.MAX_ELEMENTS + " rows");
    }
    rows.reserve(wanted);
    if (wanted > limit(bits)) {
      try (Slab old = replaceIndex(wanted)) {
        for (long slot = 0; slot < old.capacity(); slot++) {
          long entry = old.getLong(slot);
          if (entry != 0) {
            enter(entry);
          }
        }
      }
    }
  }

  /** Moves {@code view} to the room for the next row, which the caller fills and then adds. */
  public RowView blank(RowView view) {
    return row(size, view);
  }

  /** Makes the {@link #blank} row known under its key, and returns its number. */
  public int add() {
    long entry = (long) hash(rows.getLong(size)) << 32 | (size + 1L);
    VarHandle.releaseFence();
    enter(entry);
    return size++;
  }

  /** Drops the rows that fail a test, which may change them, and frees their memory. */
  public void retain(Predicate<RowView> test) {
    RowView source = new RowView(width);
    RowView target = new RowView(width);
    int kept = 0;
    for (int number = 0; number < size; number++) {
      if (test.test(row(number, source))) {
        row(kept++, target).copyFrom(source);
      }
    }
    if (kept < size) {
      rows.trim(kept);
      replaceIndex(kept).close();
      size = 0;
      while (size < kept) {
        add();
      }
    }
  }

  @Override
  public void close() {
    rows.close();
    index.close();
  }

  /** Starts an empty index for {@code entries}, and returns the former one. */
  private Slab replaceIndex(long entries) {
    int needed = MIN_BITS;
    while (limit(needed) < entries) {
      needed++;
    }
    Slab old = index;
    index = emptyIndex(needed);
    bits = needed;
    return old;
  }

  private static Slab emptyIndex(int bits) {
    Slab slots = new Slab(Long.BYTES);
    slots.reserve(1L << bits);
    for (long slot = 0; slot < slots.capacity(); slot++) {
      slots.putLong(slot, 0);
    }
    return slots;
  }

  private void enter(long entry) {
    long slot = home(hashOf(entry));
    while (index.getLong(slot) != 0) {
      slot = next(slot);
    }
    index.putLong(slot, entry);
  }

  /** An index is at most five eighths full, beyond which probes grow long. */
  private static long limit(int bits) {
    return 5L << (bits - 3);
  }

  private static int hash(long key) {
    return (int) (Hashes.mix(key) >>> 32);
  }

  private static int hashOf(long entry) {
    return (int) (entry >>> 32);
  }

  private long home(int hash) {
    return Integer.toUnsignedLong(hash) >>> (32 - bits);
  }

  private long next(long slot) {
    return (slot + 1) & ((1L << bits) - 1);
  }
}
