package dev.ingot.tensor;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The type of a tensor's elements. It prints as in the text IR, such as {@code f32}. */
public enum ElementType {
  F32(4),
  I64(8),
  I32(4),
  I8(1),
  U8(1),
  /** One byte, 0 or 1. */
  BOOL(1),
  /** Held in a {@code long} and read as unsigned. The keys of a table have this type. */
  U64(8),
  F64(8),
  /** IEEE 754's half precision. Such elements are stored and moved, but computed in {@code f32}. */
  F16(2),
  /** The upper half of an {@code f32}, and like {@link #F16} a type for storage. */
  BF16(2),
  I16(2),
  U16(2),
  U32(4),
  /** A category or a label. A running model holds it as a number of four bytes. */
  STRING(4);

  private final int bytes;

  ElementType(int bytes) {
    this.bytes = bytes;
  }

  /** Finds the type that prints as {@code name}. */
  public static Optional<ElementType> named(String name) {
    return Arrays.stream(values()).filter(type -> type.toString().equals(name)).findFirst();
  }

  /** Returns the size of one element in bytes. */
  public int bytes() {
    return bytes;
  }

  public boolean isFloat() {
    return this == F32 || this == F64 || isHalf();
  }

  /** Tells whether this is a float of 16 bits. */
  public boolean isHalf() {
    return this == F16 || this == BF16;
  }

  public boolean isInteger() {
    return !isFloat() && this != BOOL && this != STRING;
  }

  public boolean isUnsigned() {
    return this == U8 || this == U16 || this == U32 || this == U64;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
