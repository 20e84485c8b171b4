package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;

/**
 * Converts between an attribute's Java type and its text form.
 *
 * @param expected what a well-formed value looks like, for messages
 */
record Codec<T>(
    String expected,
    Function<T, AttributeValue> encoder,
    Function<AttributeValue, Optional<T>> decoder) {

  static final Codec<Dim> SIZE =
      new Codec<>(
          "a size",
          AttributeValue.Size::new,
          value ->
              value instanceof AttributeValue.Size size
                  ? Optional.of(size.value())
                  : Optional.empty());

  static final Codec<Integer> INTEGER =
      new Codec<>(
          "a 32-bit integer",
          integer -> new AttributeValue.Size(Dim.of(integer)),
          value ->
              SIZE.decoder
                  .apply(value)
                  .filter(size -> size.isConstant() && size.value() == (int) size.value())
                  .map(size -> (int) size.value()));

  static final Codec<Float> REAL =
      new Codec<>(
          "a number",
          AttributeValue.Real::new,
          value ->
              value instanceof AttributeValue.Real real
                  ? Optional.of(real.value())
                  : SIZE.decoder.apply(value).filter(Dim::isConstant).map(n -> (float) n.value()));

  static final Codec<Boolean> FLAG =
      new Codec<>(
          "true or false",
          AttributeValue.Flag::new,
          value ->
              value instanceof AttributeValue.Flag flag
                  ? Optional.of(flag.value())
                  : Optional.empty());

  /** The constants of an enum, as strings in lower case. */
  static <E extends Enum<E>> Codec<E> choice(Class<E> choices) {
    Function<E, AttributeValue> encoder =
        choice -> new AttributeValue.Text(choice.name().toLowerCase(Locale.ROOT));
    List<E> all = Arrays.asList(choices.getEnumConstants());
    return new Codec<>(
        "one of " + all.stream().map(encoder).toList(),
        encoder,
        value -> all.stream().filter(choice -> encoder.apply(choice).equals(value)).findFirst());
  }

  Codec<List<T>> list() {
    return new Codec<>(
        "a list, each item " + expected,
        items -> new AttributeValue.Sequence(items.stream().map(encoder).toList()),
        value -> {
          if (!(value instanceof AttributeValue.Sequence sequence)) {
            return Optional.empty();
          }
          List<T> items = sequence.items().stream().map(decoder).flatMap(Optional::stream).toList();
          return items.size() == sequence.items().size() ? Optional.of(items) : Optional.empty();
        });
  }
}
