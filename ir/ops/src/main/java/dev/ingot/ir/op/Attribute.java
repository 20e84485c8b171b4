package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TypeException;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The name, Java type and default of one attribute of an op. */
public final class Attribute<T> {
  private final String name;
  private final Codec<T> codec;
  private final @Nullable T fallback;

  /** For a list with an item for each axis, the item that need not be stated. */
  private final @Nullable Object usual;

  /** Whether this is an order of axes, which need not be stated if it changes nothing. */
  private final boolean permutes;

  private Attribute(
      String name, Codec<T> codec, @Nullable T fallback, @Nullable Object usual, boolean permutes) {
    this.name = name;
    this.codec = codec;
    this.fallback = fallback;
    this.usual = usual;
    this.permutes = permutes;
  }

  static <T> Attribute<T> required(String name, Codec<T> codec) {
    return new Attribute<>(name, codec, null, null, false);
  }

  static <T> Attribute<T> optional(String name, Codec<T> codec, T fallback) {
    return new Attribute<>(name, codec, fallback, null, false);
  }

  /** A list that reads as empty when it is left out, or when all its items are {@code usual}. */
  static <T> Attribute<List<T>> perAxis(String name, Codec<T> item, T usual) {
    return new Attribute<>(name, Codec.listOf(item), List.of(), usual, false);
  }

  static Attribute<List<Dim>> padding(String name) {
    return perAxis(name, Codec.SIZE, Dim.ZERO);
  }

  /** A transposition through which an operand is read. It reads as empty when there is none. */
  static Attribute<List<Integer>> permutation(String name) {
    return new Attribute<>(name, Codec.listOf(Codec.INTEGER), List.of(), null, true);
  }

  public String name() {
    return name;
  }

  /** Says what a well-formed value looks like. */
  public String expected() {
    return codec.expected();
  }

  public boolean isRequired() {
    return fallback == null;
  }

  public AttributeValue encode(T value) {
    return codec.encode(value);
  }

  /** Reads a value, or throws a {@link TypeException} if it has the wrong form. */
  public T decode(AttributeValue value) {
    T decoded = codec.decode(value);
    if (decoded == null) {
      throw new TypeException(name + " must be " + codec.expected() + ", but is " + value);
    }
    return decoded;
  }

  Optional<T> fallback() {
    return Optional.ofNullable(fallback);
  }

  Optional<AttributeValue> fallbackValue() {
    return fallback().map(this::encode);
  }

  /** Returns the canonical form of {@code value}, or nothing if it need not be stated. */
  Optional<AttributeValue> canonical(AttributeValue value) {
    T decoded = decode(value);
    return isImplied(decoded) ? Optional.empty() : Optional.of(encode(decoded));
  }

  /** Tells whether a value means the same as leaving the attribute out. */
  private boolean isImplied(T value) {
    if (value instanceof List<?> items && (permutes || usual != null)) {
      return items.equals(
          permutes ? Lists.range(0, items.size()) : Collections.nCopies(items.size(), usual));
    }
    return value.equals(fallback);
  }
}
