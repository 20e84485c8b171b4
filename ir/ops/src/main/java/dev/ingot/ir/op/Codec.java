package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Converts between an attribute's Java type and its text form. */
interface Codec<T> {
  Codec<Dim> SIZE = new SizeCodec();
  Codec<Integer> INTEGER = new IntCodec();
  Codec<Float> REAL = new RealCodec();
  Codec<Boolean> FLAG = new FlagCodec();
  Codec<String> TEXT = new TextCodec();

  /** Says what a well-formed value looks like, for messages. */
  String expected();

  AttributeValue encode(T value);

  /** Returns null if the value has another form. */
  @Nullable T decode(AttributeValue value);

  /** The constants of an enum, as strings in lower case. */
  static <E extends Enum<E>> Codec<E> choice(Class<E> choices) {
    return new Choice<>(choices);
  }

  static <T> Codec<List<T>> listOf(Codec<T> item) {
    return new ListOf<>(item);
  }

  /** See {@link #SIZE}. */
  record SizeCodec() implements Codec<Dim> {
    @Override
    public String expected() {
      return "a size";
    }

    @Override
    public AttributeValue encode(Dim size) {
      return new AttributeValue.SizeValue(size);
    }

    @Override
    public @Nullable Dim decode(AttributeValue value) {
      return value instanceof AttributeValue.SizeValue size ? size.value() : null;
    }
  }

  /** See {@link #INTEGER}. */
  record IntCodec() implements Codec<Integer> {
    @Override
    public String expected() {
      return "a 32-bit integer";
    }

    @Override
    public AttributeValue encode(Integer integer) {
      return new AttributeValue.SizeValue(Dim.of(integer));
    }

    @Override
    public @Nullable Integer decode(AttributeValue value) {
      Dim size = SIZE.decode(value);
      return size != null && size.isConstant() && size.value() == (int) size.value()
          ? (int) size.value()
          : null;
    }
  }

  /** See {@link #REAL}. */
  record RealCodec() implements Codec<Float> {
    @Override
    public String expected() {
      return "a number";
    }

    @Override
    public AttributeValue encode(Float number) {
      return new AttributeValue.RealValue(number);
    }

    @Override
    public @Nullable Float decode(AttributeValue value) {
      if (value instanceof AttributeValue.RealValue real) {
        return real.value();
      }
      Dim size = SIZE.decode(value);
      return size != null && size.isConstant() ? (float) size.value() : null;
    }
  }

  /** See {@link #FLAG}. */
  record FlagCodec() implements Codec<Boolean> {
    @Override
    public String expected() {
      return "true or false";
    }

    @Override
    public AttributeValue encode(Boolean flag) {
      return new AttributeValue.FlagValue(flag);
    }

    @Override
    public @Nullable Boolean decode(AttributeValue value) {
      return value instanceof AttributeValue.FlagValue flag ? flag.value() : null;
    }
  }

  /** See {@link #TEXT}. */
  record TextCodec() implements Codec<String> {
    @Override
    public String expected() {
      return "a string";
    }

    @Override
    public AttributeValue encode(String text) {
      return new AttributeValue.TextValue(text);
    }

    @Override
    public @Nullable String decode(AttributeValue value) {
      return value instanceof AttributeValue.TextValue text ? text.value() : null;
    }
  }

  /** See {@link #choice}. */
  record Choice<E extends Enum<E>>(Class<E> choices) implements Codec<E> {
    @Override
    public String expected() {
      return "one of " + Arrays.stream(choices.getEnumConstants()).map(this::encode).toList();
    }

    @Override
    public AttributeValue.TextValue encode(E choice) {
      return new AttributeValue.TextValue(choice.name().toLowerCase(Locale.ROOT));
    }

    @Override
    public @Nullable E decode(AttributeValue value) {
      for (E choice : choices.getEnumConstants()) {
        if (value instanceof AttributeValue.TextValue text
            && text.value().equals(encode(choice).value())) {
          return choice;
        }
      }
      return null;
    }
  }

  /** See {@link #listOf}. */
  record ListOf<T>(Codec<T> item) implements Codec<List<T>> {
    @Override
    public String expected() {
      return "a list, each item " + item.expected();
    }

    @Override
    public AttributeValue encode(List<T> items) {
      List<AttributeValue> values = new ArrayList<>();
      for (T next : items) {
        values.add(item.encode(next));
      }
      return new AttributeValue.ListValue(values);
    }

    @Override
    public @Nullable List<T> decode(AttributeValue value) {
      if (!(value instanceof AttributeValue.ListValue sequence)) {
        return null;
      }
      List<T> items = new ArrayList<>();
      for (AttributeValue next : sequence.items()) {
        T decoded = item.decode(next);
        if (decoded == null) {
          return null;
        }
        items.add(decoded);
      }
      return List.copyOf(items);
    }
  }
}
