package dev.ingot.tensor;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The type of a tensor's elements. It prints as the text IR spells it, such as {@code f32}. */
public enum ElementType {
  F32(4),
  I64(8),
  I32(4),
  I8(1),
  U8(1),
  /** One byte, 0 or 1. */
  BOOL(1),
  /** The keys of a table, held in a {@code long} and read as unsigned. */
  U64(8);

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

  public boolean isInteger() {
    return this != F32 && this != BOOL;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
