package dev.ingot.runtime.loops.pointwise;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.RefusedValueException;

/** The pointwise functions on rows of integers or booleans, which wrap to their type. */
final class IntegerRows {
  private IntegerRows() {}

  static void apply(Unary f, ElementType type, long[] x, int count) {
    boolean signed = type != ElementType.U64;
    for (int i = 0; i < count; i++) {
      boolean negative = signed && x[i] < 0;
      x[i] =
          switch (f) {
            case RELU -> negative ? 0 : x[i];
            case ABS -> negative ? -x[i] : x[i];
            case NEG -> -x[i];
            case SIGN -> negative ? -1 : x[i] == 0 ? 0 : 1;
            case NOT -> 1 - x[i];
            default -> throw new IllegalArgumentException(f + " takes no integers");
          };
    }
    wrap(type, x, count);
  }

  static void combine(Binary f, ElementType type, long[] a, long[] b, long[] result, int count) {
    boolean signed = type != ElementType.U64;
    for (int i = 0; i < count; i++) {
      result[i] = combine(f, signed, a[i], b[i]);
    }
    wrap(type, result, count);
  }

  private static long combine(Binary f, boolean signed, long a, long b) {
    int order = signed ? Long.compare(a, b) : Long.compareUnsigned(a, b);
    return switch (f) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> signed ? a / divisor(b) : Long.divideUnsigned(a, divisor(b));
      case POW -> signed && b < 0 ? inversePower(a, b) : power(a, b);
      case MAX -> order > 0 ? a : b;
      case MIN -> order < 0 ? a : b;
      case MOD -> signed ? Math.floorMod(a, divisor(b)) : Long.remainderUnsigned(a, divisor(b));
      case REM -> signed ? a % divisor(b) : Long.remainderUnsigned(a, divisor(b));
      case PRELU -> signed && a < 0 ? a * b : a;
      case GATE -> (signed ? b > 0 : b != 0) ? a : 0;
      case EQUAL -> order == 0 ? 1 : 0;
      case LESS -> order < 0 ? 1 : 0;
      case LESS_OR_EQUAL -> order <= 0 ? 1 : 0;
      case GREATER -> order > 0 ? 1 : 0;
      case GREATER_OR_EQUAL -> order >= 0 ? 1 : 0;
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
    };
  }

  /** Brings each element into the range of {@code type}. */
  static void wrap(ElementType type, long[] x, int count) {
    if (type.isFloat() || type.bytes() == Long.BYTES) {
      return;
    }
    for (int i = 0; i < count; i++) {
      x[i] =
          switch (type) {
            case I32 -> (int) x[i];
            case U32 -> x[i] & 0xffffffffL;
            case I16 -> (short) x[i];
            case U16 -> x[i] & 0xffff;
            case I8 -> (byte) x[i];
            case U8 -> x[i] & 0xff;
            default -> x[i] == 0 ? 0 : 1;
          };
    }
  }

  private static long divisor(long b) {
    if (b == 0) {
      throw new RefusedValueException("an integer is divided by zero");
    }
    return b;
  }

  private static long power(long base, long exponent) {
    long result = 1;
    long square = base;
    for (long bits = exponent; bits != 0; bits >>>= 1) {
      result *= (bits & 1) == 0 ? 1 : square;
      square *= square;
    }
    return result;
  }

  /** A negative power, which truncates to zero unless the base is 1 or -1. */
  private static long inversePower(long base, long exponent) {
    return power(1 / divisor(base), 2 + (exponent & 1));
  }
}
