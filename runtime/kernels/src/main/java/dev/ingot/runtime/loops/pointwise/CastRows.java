package dev.ingot.runtime.loops.pointwise;

import dev.ingot.runtime.loops.RowBuffer;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;

/** Converts a row from one element type to another, in place. */
final class CastRows {
  private CastRows() {}

  static void cast(ElementType from, ElementType to, RowBuffer row, int count) {
    if (from == to) {
      return;
    }
    if (to == ElementType.F32) {
      for (int i = 0; i < count; i++) {
        long x = row.longs[i];
        row.floats[i] = from.isFloat() ? (float) decode(from, x) : Numbers.toFloat(from, x);
      }
      return;
    }
    if (from == ElementType.F32) {
      for (int i = 0; i < count; i++) {
        row.longs[i] = encode(to, row.floats[i]);
      }
    } else if (from.isFloat() || to.isFloat()) {
      for (int i = 0; i < count; i++) {
        row.longs[i] = encode(to, decode(from, row.longs[i]));
      }
    }
    IntegerRows.wrap(to, row.longs, count);
  }

  private static double decode(ElementType type, long held) {
    if (type.isHalf()) {
      return Numbers.fromHalf(type, (short) held);
    }
    return type == ElementType.F64 ? Double.longBitsToDouble(held) : Numbers.toDouble(type, held);
  }

  private static long encode(ElementType type, double value) {
    if (type.isHalf()) {
      return Numbers.toHalf(type, value);
    }
    return type == ElementType.F64
        ? Double.doubleToRawLongBits(value)
        : Numbers.truncate(type, value);
  }
}
