package dev.ingot.tensor;

import org.jetbrains.annotations.ApiStatus;

/**
 * The conversions between element types that Java lacks. Each rounds once, to the nearest even.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class Numbers {
  private static final int F16_FRACTION_BITS = 10;
  private static final int F16_MIN_EXPONENT = -14;
  private static final int BF16_FRACTION_BITS = 7;

  /**
   * An {@code f16} whose bits lie at the top of an {@code f32}'s fraction is this much too small.
   */
  private static final float F16_REBIAS = 0x1p112f;

  private Numbers() {}

  /** Returns the value of the bits of an {@code f16} or a {@code bf16}. */
  public static float fromHalf(ElementType type, short bits) {
    if (type == ElementType.BF16) {
      return Float.intBitsToFloat(bits << 16);
    }
    int magnitude = bits & 0x7fff;
    if (magnitude < 0x400) {
      return (bits < 0 ? -0x1p-24f : 0x1p-24f) * magnitude;
    }
    int bias = magnitude < 0x7c00 ? 112 << 23 : 224 << 23;
    return Float.intBitsToFloat(((bits & 0x8000) << 16) | ((magnitude << 13) + bias));
  }

  /** Returns the bits of the {@code f16} or {@code bf16} that is nearest to {@code value}. */
  public static short toHalf(ElementType type, double value) {
    float rounded = roundToHalf(type, value);
    int bits = Float.floatToIntBits(rounded);
    if (type == ElementType.BF16) {
      return (short) (bits >> 16);
    }
    float size = Math.abs(rounded);
    int magnitude =
        size < 0x1p-14f
            ? (int) (size * 0x1p24f)
            : (Float.floatToIntBits(size / F16_REBIAS) >> 13) & 0x7fff;
    return (short) (((bits >> 16) & 0x8000) | magnitude);
  }

  /** Returns the {@code f16} or {@code bf16} that is nearest to {@code value}. */
  public static float roundToHalf(ElementType type, double value) {
    boolean brain = type == ElementType.BF16;
    int lowest = brain ? Float.MIN_EXPONENT : F16_MIN_EXPONENT;
    int exponent = Math.max(lowest, Math.min(Math.getExponent(value), Float.MAX_EXPONENT + 1));
    int last = exponent - (brain ? BF16_FRACTION_BITS : F16_FRACTION_BITS);
    float rounded = (float) (Math.rint(value * powerOfTwo(-last)) * powerOfTwo(last));
    return brain ? rounded : rounded * F16_REBIAS / F16_REBIAS;
  }

  /** Converts an integer of {@code type}, which for {@code u64} is read as unsigned. */
  public static double toDouble(ElementType type, long value) {
    return type == ElementType.U64 && value < 0 ? 2.0 * (double) halved(value) : (double) value;
  }

  /** As {@link #toDouble}, without the second rounding of going through a {@code double}. */
  public static float toFloat(ElementType type, long value) {
    return type == ElementType.U64 && value < 0 ? 2f * (float) halved(value) : (float) value;
  }

  /** Rounds toward zero, for an integer type or {@code bool}. The caller wraps the result. */
  public static long truncate(ElementType type, double value) {
    if (type == ElementType.BOOL) {
      return value == 0 ? 0 : 1;
    }
    return type == ElementType.U64 && value >= 0x1p63
        ? (long) (value - 0x1p63) | Long.MIN_VALUE
        : (long) value;
  }

  /** Returns the largest element of an integer type or of {@code bool}, as its bits. */
  public static long highest(ElementType type) {
    int unused = Long.SIZE - Byte.SIZE * type.bytes();
    return type == ElementType.BOOL ? 1 : -1L >>> (type.isUnsigned() ? unused : unused + 1);
  }

  /** Returns the smallest element of an integer type or of {@code bool}. */
  public static long lowest(ElementType type) {
    return type.isUnsigned() || type == ElementType.BOOL ? 0 : ~highest(type);
  }

  /** Keeps the bit that is shifted out, so that a later rounding still sees it. */
  private static long halved(long unsigned) {
    return (unsigned >>> 1) | (unsigned & 1);
  }

  private static double powerOfTwo(int exponent) {
    return Double.longBitsToDouble((long) (exponent + Double.MAX_EXPONENT) << 52);
  }
}
