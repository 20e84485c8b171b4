package dev.ingot.runtime.memory;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Gives each buffer of a plan its offset in one arena, on the CPU or the GPU. A buffer lives from
 * the first step that uses it to the last, and takes the smallest gap that dead ones have left.
 *
 * @param <B> what names a buffer
 */
public final class ArenaLayout<B> {
  private final Map<B, Allocation> allocations = new HashMap<>();

  /** By rising offset. Neighbours merge, so there are few, and a search of them all is quickest. */
  private final List<Gap> gaps = new ArrayList<>();

  private long bytes;

  /** That step number {@code step} reads or writes a buffer of so many bytes. */
  public record BufferUse<B>(int step, B buffer, long bytes) {}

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
  public ArenaLayout(List<BufferUse<B>> uses, int alignment) {
    Allocation[] used = new Allocation[uses.size()];
    for (int i = 0; i < used.length; i++) {
      BufferUse<B> use = uses.get(i);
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
          release(dead.offset, dead.offset + dead.bytes);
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

  /** Takes the first of the smallest gaps that fit, or else grows the arena. */
  private long reserve(long wanted) {
    int best = -1;
    for (int i = 0; i < gaps.size(); i++) {
      long room = gaps.get(i).bytes();
      if (room >= wanted && (best < 0 || room < gaps.get(best).bytes())) {
        best = i;
      }
    }
    if (best < 0) {
      int last = gaps.size() - 1;
      long offset = last >= 0 && gaps.get(last).end == bytes ? gaps.remove(last).start : bytes;
      bytes = offset + wanted;
      return offset;
    }
    Gap gap = gaps.get(best);
    gap.start += wanted;
    if (gap.bytes() == 0) {
      gaps.remove(best);
    }
    return gap.start - wanted;
  }

  private void release(long start, long end) {
    int next = 0;
    while (next < gaps.size() && gaps.get(next).start < start) {
      next++;
    }
    long last = next < gaps.size() && gaps.get(next).start == end ? gaps.remove(next).end : end;
    if (next > 0 && gaps.get(next - 1).end == start) {
      gaps.get(next - 1).end = last;
    } else {
      gaps.add(next, new Gap(start, last));
    }
  }

  private static final class Gap {
    long start;
    long end;

    Gap(long start, long end) {
      this.start = start;
      this.end = end;
    }

    long bytes() {
      return end - start;
    }
  }
}
