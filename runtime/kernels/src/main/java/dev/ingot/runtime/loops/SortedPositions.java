package dev.ingot.runtime.loops;

import dev.ingot.tensor.ElementType;
import java.util.List;

/** Writes the positions of the first elements of a stable sort along {@code axis}. */
public record SortedPositions(int axis, boolean descending) implements Loop {
  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements source = operands.get(0);
    Cursor lines =
        Cursor.byElements(
            result.layout().sliced(axis, 0, 1, 1), source.layout().sliced(axis, 0, 1, 1));
    Heap heap = new Heap(Math.toIntExact(source.size(axis)));
    return () -> {
      while (lines.next()) {
        for (int i = 0; i < heap.keys.length; i++) {
          long key = key(source, lines.index(1) + i * source.stride(axis));
          heap.keys[i] = descending ? ~key : key;
        }
        heap.build();
        for (long i = 0; i < result.size(axis); i++) {
          result.setLong(lines.index(0) + i * result.stride(axis), heap.pop());
        }
      }
    };
  }

  /** Maps an element to a signed number that sorts as it does, with NaN last and zeros equal. */
  static long key(Elements source, long index) {
    if (source.type() == ElementType.F32) {
      int bits = Float.floatToIntBits(source.getFloat(index));
      return bits < 0 ? -(bits & Integer.MAX_VALUE) : bits;
    }
    if (source.type() == ElementType.F64) {
      long bits = Double.doubleToLongBits(Double.longBitsToDouble(source.getLong(index)));
      return bits < 0 ? -(bits & Long.MAX_VALUE) : bits;
    }
    return source.getLong(index) ^ (source.type() == ElementType.U64 ? Long.MIN_VALUE : 0);
  }

  /** Positions by key and then by position. It is built in linear time, so an argmax is linear. */
  private static final class Heap {
    final long[] keys;
    private final int[] positions;
    private int size;

    Heap(int capacity) {
      keys = new long[capacity];
      positions = new int[capacity];
    }

    void build() {
      size = keys.length;
      for (int slot = size - 1; slot >= 0; slot--) {
        sink(slot, slot);
      }
    }

    int pop() {
      int first = positions[0];
      size--;
      sink(0, positions[size]);
      return first;
    }

    private void sink(int start, int position) {
      int slot = start;
      while (slot < size / 2) {
        int child = 2 * slot + 1;
        if (child + 1 < size && precedes(positions[child + 1], positions[child])) {
          child++;
        }
        if (precedes(position, positions[child])) {
          break;
        }
        positions[slot] = positions[child];
        slot = child;
      }
      positions[slot] = position;
    }

    private boolean precedes(int a, int b) {
      return keys[a] < keys[b] || (keys[a] == keys[b] && a < b);
    }
  }
}
