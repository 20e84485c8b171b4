package dev.ingot.ir.op;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import java.util.Locale;

/** How the numbers of a {@link CompressedFormat} lie in words of 32 bits, from the low bits up. */
public enum Encoding {
  /** The numbers are left out. */
  NONE(0),
  /**
   * The first four numbers of a word are the low halves of its bytes, and the others the high
   * halves. One mask thus gives four neighbours, as a dot product takes them.
   */
  U4(4),
  U8(8),
  F16(16),
  BF16(16),
  F32(32);

  private final int bits;

  Encoding(int bits) {
    this.bits = bits;
  }

  public int bits() {
    return bits;
  }

  public boolean isInteger() {
    return this == U4 || this == U8;
  }

  /** Returns the zero point that an integer has if none is stated: the middle of its range. */
  public int middle() {
    return isInteger() ? 1 << (bits - 1) : 0;
  }

  /** Returns how many numbers fill a word, and 1 for none. */
  public int perWord() {
    return this == NONE ? 1 : Integer.SIZE / bits;
  }

  /** Returns the whole words that so many numbers fill. */
  public int words(int count) {
    return (int) ((long) count * bits / Integer.SIZE);
  }

  /** Returns the lowest bit of number {@code index} within its word. */
  public int shift(int index) {
    return this == U4 ? (index & 3) * Byte.SIZE + (index & 4) : index * bits & (Integer.SIZE - 1);
  }

  /** Tells whether {@code value} is stored without rounding. */
  public boolean holds(float value) {
    return switch (this) {
      case NONE -> false;
      case U4, U8 -> value >= 0 && value < (float) (1 << bits) && value == (float) (int) value;
      case F16 -> Numbers.roundToHalf(ElementType.F16, value) == value;
      case BF16 -> (short) Float.floatToRawIntBits(value) == 0;
      case F32 -> true;
    };
  }

  /** Reads number {@code index} of those that begin at the word {@code start}. */
  public float read(int[] words, int start, int index) {
    int field = words[start + words(index)] >>> shift(index);
    return switch (this) {
      case NONE -> throw new IllegalStateException("there are no numbers");
      case U4, U8 -> (float) (field & ((1 << bits) - 1));
      case F16 -> Numbers.fromHalf(ElementType.F16, (short) field);
      case BF16 -> Float.intBitsToFloat(field << Short.SIZE);
      case F32 -> Float.intBitsToFloat(field);
    };
  }

  /** Writes a number that this {@link #holds} over bits that are zero. */
  public void write(int[] words, int start, int index, float value) {
    int field =
        switch (this) {
          case NONE -> throw new IllegalStateException("there are no numbers");
          case U4, U8 -> (int) value;
          case F16 -> Numbers.toHalf(ElementType.F16, value) & 0xFFFF;
          case BF16 -> Float.floatToRawIntBits(value) >>> Short.SIZE;
          case F32 -> Float.floatToRawIntBits(value);
        };
    words[start + words(index)] |= field << shift(index);
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
