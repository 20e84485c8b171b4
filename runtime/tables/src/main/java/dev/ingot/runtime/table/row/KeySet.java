package dev.ingot.runtime.table.row;

import java.util.Arrays;

/** Numbers the distinct keys of a batch as they come. It keeps its memory for the next batch. */
public final class KeySet {
  private long[] keys = new long[16];

  /** An open hash table of each key's number plus one, at most half full. */
  private int[] slots = new int[2 * keys.length];

  private int size;

  /** Returns the number of {@code key}, which is the former {@link #size} if the key is new. */
  public int add(long key) {
    int slot = slotOf(key);
    if (slots[slot] == 0) {
      if (size == keys.length) {
        grow();
        slot = slotOf(key);
      }
      keys[size] = key;
      slots[slot] = ++size;
    }
    return slots[slot] - 1;
  }

  public int size() {
    return size;
  }

  /** Returns the array whose first {@link #size} elements are the keys, without a copy. */
  public long[] keys() {
    return keys;
  }

  public void clear() {
    Arrays.fill(slots, 0);
    size = 0;
  }

  private int slotOf(long key) {
    int mask = slots.length - 1;
    int slot = (int) Hashes.mix(key) & mask;
    while (slots[slot] != 0 && keys[slots[slot] - 1] != key) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }

  private void grow() {
    keys = Arrays.copyOf(keys, Math.multiplyExact(2, size));
    slots = new int[Math.multiplyExact(4, size)];
    for (int i = 0; i < size; i++) {
      slots[slotOf(keys[i])] = i + 1;
    }
  }
}
