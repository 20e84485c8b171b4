package dev.ingot.runtime.loops.reduce;

import dev.ingot.runtime.loops.Elements;
import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.tensor.ElementType;

/** Maps elements to signed numbers that sort as they do, with NaN last and zeros equal. */
public final class SortKeys {
  private final Elements source;
  private final RowBuffer row;
  private final long flip;

  /** The keys of the last {@link #read}. */
  final long[] keys = new long[RowBuffer.CAPACITY];

  /** With {@code descending}, the largest element gets the least key. */
  SortKeys(Elements source, boolean descending) {
    this.source = source;
    this.row = new RowBuffer(source);
    this.flip = descending ? -1 : 0;
  }

  /** Returns the key of one element, for an ascending order. */
  public static long of(Elements source, long index) {
    return source.type() == ElementType.F32
        ? ofFloat(source.getFloat(index))
        : ofBits(source.type(), source.getLong(index));
  }

  /** Fills {@link #keys} with those of {@code count} elements that are {@code stride} apart. */
  void read(long index, long stride, int count) {
    source.read(index, stride, row, count);
    if (source.type() == ElementType.F32) {
      for (int i = 0; i < count; i++) {
        keys[i] = ofFloat(row.floats[i]) ^ flip;
      }
    } else {
      for (int i = 0; i < count; i++) {
        keys[i] = ofBits(source.type(), row.longs[i]) ^ flip;
      }
    }
  }

  /** The key is negated without a branch, since the signs of activations cannot be predicted. */
  private static int ofFloat(float value) {
    int bits = Float.floatToIntBits(value);
    int sign = bits >> (Integer.SIZE - 1);
    return ((bits & Integer.MAX_VALUE) ^ sign) - sign;
  }

  private static long ofBits(ElementType type, long element) {
    if (type == ElementType.F64) {
      long bits = Double.doubleToLongBits(Double.longBitsToDouble(element));
      return bits < 0 ? -(bits & Long.MAX_VALUE) : bits;
    }
    return element ^ (type == ElementType.U64 ? Long.MIN_VALUE : 0);
  }
}
