package dev.ingot.runtime.loops.index;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.Loop;
import java.util.List;

/** Finds the true elements of a row-major mask. It passes over eight false ones at a time. */
public enum MaskScan implements Loop {
  /** Writes their number. */
  COUNT {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      Elements mask = operands.get(0);
      long length = mask.layout().count();
      return () -> {
        long count = 0;
        for (long i = next(mask, 0, length); i < length; i = next(mask, i + 1, length)) {
          count++;
        }
        result.setLong(result.layout().offset(), count);
      };
    }
  },

  /**
   * Writes the coordinates of the first ones as the columns of a row-major matrix, and then zeros.
   */
  COORDINATES {
    @Override
    public Runnable bind(Elements result, List<Elements> operands) {
      Elements mask = operands.get(0);
      long length = mask.layout().count();
      long columns = result.size(1);
      return () -> {
        long found = -1;
        for (long column = 0; column < columns; column++) {
          found = next(mask, found + 1, length);
          long rest = found < length ? found : 0;
          for (int axis = (int) result.size(0) - 1; axis >= 0; axis--) {
            long size = Math.max(mask.size(axis), 1);
            result.setLong(result.layout().offset() + axis * columns + column, rest % size);
            rest /= size;
          }
        }
      };
    }
  };

  /**
   * Returns the position of the first true element at or after {@code start}, or one past the end.
   */
  private static long next(Elements mask, long start, long length) {
    long offset = mask.layout().offset();
    long i = start;
    for (; i + Long.BYTES <= length; i += Long.BYTES) {
      long bytes = mask.getEightBytes(offset + i);
      if (bytes != 0) {
        return i + Long.numberOfTrailingZeros(bytes) / Byte.SIZE;
      }
    }
    while (i < length && mask.getLong(offset + i) == 0) {
      i++;
    }
    return i;
  }
}
