package dev.ingot.runtime.loops.index;

import dev.ingot.ir.op.Categorical;
import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/**
 * Finds each element of its first operand among the keys in its second, through the hash table in
 * its third, which {@link HashTable} makes. All are row-major.
 *
 * @param strict whether an element that is no key is an error
 */
public record KeyIndex(boolean strict) implements Loop {
  private static final int EMPTY = -1;
  private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

  /** Makes a table of positions, with linear probing, whose size is {@link #slots}. */
  public record HashTable() implements Loop {
    @Override
    public Runnable bind(Elements table, List<Elements> operands) {
      Elements keys = operands.get(0);
      return () -> {
        for (long slot = 0; slot < table.size(0); slot++) {
          table.setLong(table.layout().offset() + slot, EMPTY);
        }
        // From the last to the first, so that the first of equal keys stays.
        for (long position = keys.size(0) - 1; position >= 0; position--) {
          table.setLong(slot(key(keys, position), keys, table), position);
        }
      };
    }
  }

  /** Returns a power of two that leaves at least half of a table empty. */
  public static long slots(long keys) {
    return Long.highestOneBit(Math.max(keys, 1)) * 4;
  }

  @Override
  public Runnable bind(Elements result, List<Elements> operands) {
    Elements x = operands.get(0);
    Elements keys = operands.get(1);
    Elements table = operands.get(2);
    long count = x.layout().count();
    return () -> {
      for (long i = 0; i < count; i++) {
        long position = table.getInt(slot(key(x, i), keys, table));
        if (position == EMPTY && strict) {
          throw Categorical.unknown(i, keys.size(0));
        }
        result.setLong(result.layout().offset() + i, position == EMPTY ? keys.size(0) : position);
      }
    };
  }

  /** Returns the index of the slot that has {@code key}, or else of the one that would get it. */
  private static long slot(long key, Elements keys, Elements table) {
    long mask = table.size(0) - 1;
    for (long probe = (key * GOLDEN_RATIO) >>> Long.numberOfLeadingZeros(mask); ; probe++) {
      long index = table.layout().offset() + (probe & mask);
      int position = table.getInt(index);
      if (position == EMPTY || key(keys, position) == key) {
        return index;
      }
    }
  }

  /** Both zeros are one key, and so are all NaNs. */
  private static long key(Elements values, long position) {
    long index = values.layout().offset() + position;
    return values.type().isFloat()
        ? Double.doubleToLongBits(values.getReal(index) + 0.0)
        : values.getLong(index);
  }
}
