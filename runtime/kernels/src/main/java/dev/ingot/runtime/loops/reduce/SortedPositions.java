package dev.ingot.runtime.loops.reduce;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.runtime.loops.Cursor;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import dev.ingot.runtime.loops.RowBuffer;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/**
 * Writes the positions of the first elements of a stable sort along {@code axis}: a top-k, or for
 * one element an argmax. It reads each element once, and holds only as many as it writes.
 *
 * <p>A second operand may give the first element of each whole {@link #BLOCK} of floats, or NaN if
 * the block has one. The first k of a line lie in its first k blocks, so it skips all others.
 */
public record SortedPositions(int axis, boolean descending) implements Loop {
  /** The elements of a block. */
  public static final int BLOCK = 64;

  /** Lines shorter than this are searched side by side, as each would cost more to begin. */
  private static final int SHORT_LINE = 128;

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Layout targets = result.layout().sliced(axis, 0, 1, 1);
    Layout starts = source.layout().sliced(axis, 0, 1, 1);
    if (operands.size() > 1) {
      return byBlocks(result, source, operands.get(1));
    }
    boolean sideBySide =
        result.size(axis) == 1
            && starts.count() > 1
            && (source.size(axis) < SHORT_LINE || source.stride(axis) != 1);
    return sideBySide
        ? firstOfEach(result, source, Cursor.byRows(List.of(targets, starts)))
        : lineByLine(result, source, Cursor.byElements(targets, starts));
  }

  private Runnable lineByLine(Elements result, Elements source, Cursor lines) {
    SortKeys row = new SortKeys(source, descending);
    BoundedHeap heap = new BoundedHeap(Math.toIntExact(result.size(axis)));
    int length = Math.toIntExact(source.size(axis));
    return () -> {
      while (lines.next()) {
        offer(row, lines.index(1), source.stride(axis), 0, length, heap);
        drain(heap, result, lines.index(0));
      }
    };
  }

  private Runnable byBlocks(Elements result, Elements source, Elements firsts) {
    Cursor lines =
        Cursor.byElements(
            Stream.of(result, source, firsts)
                .map(operand -> operand.layout().sliced(axis, 0, 1, 1))
                .toArray(Layout[]::new));
    SortKeys row = new SortKeys(source, descending);
    SortKeys rowOfFirsts = new SortKeys(firsts, descending);
    BoundedHeap heap = new BoundedHeap(Math.toIntExact(result.size(axis)));
    int length = Math.toIntExact(source.size(axis));
    int blocks = length / BLOCK;
    BitSet chosen = new BitSet(blocks + 1);
    return () -> {
      while (lines.next()) {
        chosen.clear();
        offer(rowOfFirsts, lines.index(2), firsts.stride(axis), 0, blocks, heap);
        while (heap.size > 0) {
          chosen.set(heap.removeLast());
        }
        // In ascending order a NaN comes last, and may hide the least number of its block.
        for (int block = 0; !descending && block < blocks; block++) {
          if (Float.isNaN(firsts.getFloat(lines.index(2) + block * firsts.stride(axis)))) {
            chosen.set(block);
          }
        }
        chosen.set(blocks);
        for (int block = chosen.nextSetBit(0); block >= 0; block = chosen.nextSetBit(block + 1)) {
          int end = Math.min(length, (block + 1) * BLOCK);
          offer(row, lines.index(1), source.stride(axis), block * BLOCK, end, heap);
        }
        drain(heap, result, lines.index(0));
      }
    };
  }

  /** Offers the positions from {@code start} up to {@code end} of the line at {@code index}. */
  private static void offer(
      SortKeys row, long index, long stride, int start, int end, BoundedHeap heap) {
    for (long done = start; done < end; done += RowBuffer.CAPACITY) {
      int count = (int) Math.min(RowBuffer.CAPACITY, end - done);
      row.read(index + done * stride, stride, count);
      heap.offer(row.keys, count, (int) done);
    }
  }

  private void drain(BoundedHeap heap, Elements result, long index) {
    long stride = result.stride(axis);
    for (int rank = heap.size - 1; rank >= 0; rank--) {
      result.setLong(index + rank * stride, heap.removeLast());
    }
  }

  /** Finds the first position of many lines at once, a step along all of them at a time. */
  private Runnable firstOfEach(Elements result, Elements source, Cursor lines) {
    SortKeys row = new SortKeys(source, descending);
    long[] least = new long[RowBuffer.CAPACITY];
    RowBuffer positions = new RowBuffer(result);
    long length = source.size(axis);
    long stride = source.stride(axis);
    return () -> {
      while (lines.next()) {
        int count = lines.length();
        Arrays.fill(least, 0, count, Long.MAX_VALUE);
        Arrays.fill(positions.longs, 0, count, 0);
        for (long position = 0; position < length; position++) {
          row.read(lines.index(1) + position * stride, lines.stride(1), count);
          keepLeast(row.keys, position, least, positions.longs, count);
        }
        lines.write(0, result, positions);
      }
    };
  }

  private static void keepLeast(
      long[] keys, long position, long[] least, long[] positions, int count) {
    for (int i = 0; i < count; i++) {
      long key = keys[i];
      long old = least[i];
      // The sign of the difference, corrected for overflow. A branch would often be mispredicted.
      long difference = key - old;
      long less = (difference ^ ((key ^ old) & (difference ^ key))) >> (Long.SIZE - 1);
      least[i] = old + (difference & less);
      positions[i] += (position - positions[i]) & less;
    }
  }

  /** The first elements so far, by key and then by position, with the last of them on top. */
  private static final class BoundedHeap {
    private final long[] keys;
    private final int[] positions;
    private int size;

    BoundedHeap(int capacity) {
      keys = new long[capacity];
      positions = new int[capacity];
    }

    /** Considers {@code count} keys from position {@code first} on, which follow all before. */
    void offer(long[] offered, int count, int first) {
      int i = 0;
      for (; i < count && size < keys.length; i++) {
        rise(offered[i], first + i);
      }
      long bound = keys[0];
      for (; i < count; i++) {
        if (offered[i] < bound) {
          sink(offered[i], first + i);
          bound = keys[0];
        }
      }
    }

    int removeLast() {
      int last = positions[0];
      size--;
      sink(keys[size], positions[size]);
      return last;
    }

    /** Adds an element. */
    private void rise(long key, int position) {
      int slot = size++;
      for (; slot > 0 && !follows((slot - 1) / 2, key, position); slot = (slot - 1) / 2) {
        put(slot, keys[(slot - 1) / 2], positions[(slot - 1) / 2]);
      }
      put(slot, key, position);
    }

    /** Replaces the top by an element. */
    private void sink(long key, int position) {
      int slot = 0;
      while (slot < size / 2) {
        int child = 2 * slot + 1;
        if (child + 1 < size && follows(child + 1, keys[child], positions[child])) {
          child++;
        }
        if (!follows(child, key, position)) {
          break;
        }
        put(slot, keys[child], positions[child]);
        slot = child;
      }
      put(slot, key, position);
    }

    private boolean follows(int slot, long key, int position) {
      return keys[slot] > key || (keys[slot] == key && positions[slot] > position);
    }

    private void put(int slot, long key, int position) {
      keys[slot] = key;
      positions[slot] = position;
    }
  }
}
