package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TypeException;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The name, Java type and default of one attribute of an op. */
public final class Attribute<T> {
  private final String name;
  private final Codec<T> codec;
  private final @Nullable T fallback;

  /** Holds for the values that mean the same as leaving the attribute out. */
  private final Predicate<T> implied;

  private Attribute(String name, Codec<T> codec, @Nullable T fallback, Predicate<T> implied) {
    this.name = name;
    this.codec = codec;
    this.fallback = fallback;
    this.implied = implied;
  }

  static <T> Attribute<T> required(String name, Codec<T> codec) {
    return new Attribute<>(name, codec, null, value -> false);
  }

  static <T> Attribute<T> optional(String name, Codec<T> codec, T fallback) {
    return new Attribute<>(name, codec, fallback, fallback::equals);
  }

  /** A list that reads as empty when it is left out, or when all its items are {@code usual}. */
  static <T> Attribute<List<T>> perAxis(String name, Codec<T> item, T usual) {
    return new Attribute<>(
        name, item.list(), List.of(), items -> items.stream().allMatch(usual::equals));
  }

  static Attribute<List<Dim>> padding(String name) {
    return perAxis(name, Codec.SIZE, Dim.ZERO);
  }

  /** A transposition through which an operand is read. It reads as empty when there is none. */
  static Attribute<List<Integer>> permutation(String name) {
    return new Attribute<>(name, Codec.INTEGER.list(), List.of(), Permutations::isIdentity);
  }

  public String name() {
    return name;
  }

  public boolean isRequired() {
    return fallback == null;
  }

  public AttributeValue encode(T value) {
    return codec.encoder().apply(value);
  }

  /** Reads a value, or throws a {@link TypeException} if it has the wrong form. */
  public T decode(AttributeValue value) {
    return codec
        .decoder()
        .apply(value)
        .orElseThrow(
            () -> new TypeException(name + " must be " + codec.expected() + ", but is " + value));
  }

  Optional<T> fallback() {
    return Optional.ofNullable(fallback);
  }

  Optional<AttributeValue> fallbackValue() {
    return fallback().map(this::encode);
  }

  /** Returns the one spelling of {@code value}, or nothing if it need not be stated. */
  Optional<AttributeValue> canonical(AttributeValue value) {
    return Optional.of(decode(value)).filter(implied.negate()).map(this::encode);
  }
}
