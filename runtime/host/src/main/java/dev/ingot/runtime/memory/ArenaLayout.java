package dev.ingot.runtime.memory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * Gives each buffer of a plan its offset in one arena, on the CPU or the GPU. A buffer lives from
 * the first step that uses it to the last, and takes the smallest gap that dead ones have left.
 *
 * @param <B> what names a buffer
 */
public final class ArenaLayout<B> {
  private final Map<B, Allocation> allocations = new HashMap<>();
  private final NavigableMap<Long, Gap> gapsByOffset = new TreeMap<>();
  private final NavigableSet<Gap> gapsBySize = new TreeSet<>();
  private long bytes;

  /** That step number {@code step} reads or writes a buffer of so many bytes. */
  public record Use<B>(int step, B buffer, long bytes) {}

  private static final class Allocation {
    final long bytes;
    int lastUse;
    long offset = -1;

    Allocation(long bytes) {
      this.bytes = bytes;
    }
  }

  /**
   * Lays out the buffers of {@code uses}, which are in the order of their steps.
   *
   * @param alignment a power of two that divides each offset
   */
  public ArenaLayout(List<Use<B>> uses, int alignment) {
    Allocation[] used = new Allocation[uses.size()];
    for (int i = 0; i < used.length; i++) {
      Use<B> use = uses.get(i);
      Allocation allocation = allocations.get(use.buffer());
      if (allocation == null) {
        allocation = new Allocation((Math.max(1, use.bytes()) + alignment - 1) & -alignment);
        allocations.put(use.buffer(), allocation);
      }
      allocation.lastUse = i;
      used[i] = allocation;
    }

    List<Allocation> dying = new ArrayList<>();
    for (int i = 0; i < used.length; i++) {
      if (used[i].offset < 0) {
        used[i].offset = reserve(used[i].bytes);
      }
      if (used[i].lastUse == i) {
        dying.add(used[i]);
      }
      if (i + 1 == used.length || uses.get(i + 1).step() != uses.get(i).step()) {
        for (Allocation dead : dying) {
          release(new Gap(dead.offset, dead.bytes));
        }
        dying.clear();
      }
    }
  }

  /** Returns the size of the arena. */
  public long bytes() {
    return bytes;
  }

  public boolean holds(B buffer) {
    return allocations.containsKey(buffer);
  }

  public long offset(B buffer) {
    return Objects.requireNonNull(allocations.get(buffer)).offset;
  }

  /** Takes the smallest gap that fits, or else grows the arena. */
  private long reserve(long wanted) {
    Gap gap = gapsBySize.ceiling(new Gap(0, wanted));
    if (gap == null) {
      Map.Entry<Long, Gap> last = gapsByOffset.lastEntry();
      gap = last != null && last.getValue().end() == bytes ? last.getValue() : new Gap(bytes, 0);
    }
    remove(gap);
    if (gap.bytes() > wanted) {
      add(new Gap(gap.offset() + wanted, gap.bytes() - wanted));
    }
    bytes = Math.max(bytes, gap.offset() + wanted);
    return gap.offset();
  }

  private void release(Gap freed) {
    long start = freed.offset();
    long end = freed.end();
    Map.Entry<Long, Gap> before = gapsByOffset.lowerEntry(start);
    if (before != null && before.getValue().end() == start) {
      start = before.getKey();
      remove(before.getValue());
    }
    Gap after = gapsByOffset.get(end);
    if (after != null) {
      end = after.end();
      remove(after);
    }
    add(new Gap(start, end - start));
  }

  private void add(Gap gap) {
    gapsByOffset.put(gap.offset(), gap);
    gapsBySize.add(gap);
  }

  private void remove(Gap gap) {
    gapsByOffset.remove(gap.offset());
    gapsBySize.remove(gap);
  }

  /** Gaps are ordered by size, and then by offset. */
  private record Gap(long offset, long bytes) implements Comparable<Gap> {
    @Override
    public int compareTo(Gap other) {
      return bytes == other.bytes
          ? Long.compare(offset, other.offset)
          : Long.compare(bytes, other.bytes);
    }

    long end() {
      return offset + bytes;
    }
  }
}
