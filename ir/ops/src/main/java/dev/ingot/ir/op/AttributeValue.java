package dev.ingot.ir.op;

import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.Names;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The value of an attribute as text states it. An {@link Attribute} gives it a Java type. */
public sealed interface AttributeValue {
  /** Returns this with {@code change} applied to each size in it. */
  default AttributeValue mapSizes(UnaryOperator<Dim> change) {
    return this;
  }

  /** Returns the sizes in this value. */
  default Stream<Dim> sizes() {
    return Stream.empty();
  }

  /** An integer, or an expression over symbols. */
  record SizeValue(Dim value) implements AttributeValue {
    @Override
    public AttributeValue mapSizes(UnaryOperator<Dim> change) {
      return new SizeValue(change.apply(value));
    }

    @Override
    public Stream<Dim> sizes() {
      return Stream.of(value);
    }

    @Override
    public String toString() {
      return value.toString();
    }
  }

  /** A float. */
  record RealValue(float value) implements AttributeValue {
    @Override
    public String toString() {
      return print(value, true);
    }

    /** Returns the fewest digits that read back as this float or double, the same on every JDK. */
    public static String print(double value, boolean single) {
      if (!Double.isFinite(value)) {
        return Double.isNaN(value) ? "nan" : value > 0 ? "inf" : "-inf";
      }
      if (value == 0) {
        return 1 / value < 0 ? "-0.0" : "0";
      }
      BigDecimal exact = new BigDecimal(value);
      BigDecimal shortest = exact;
      for (int digits = 1; digits <= 17; digits++) {
        shortest = exact.round(new MathContext(digits)).stripTrailingZeros();
        String text = shortest.toString();
        if ((single ? Float.parseFloat(text) : Double.parseDouble(text)) == value) {
          break;
        }
      }
      int exponent = shortest.precision() - shortest.scale() - 1;
      return exponent >= -4 && exponent < 9
          ? shortest.toPlainString()
          : shortest.movePointLeft(exponent).stripTrailingZeros().toPlainString() + "e" + exponent;
    }
  }

  /** A string, which names one of an op's modes. */
  record TextValue(String value) implements AttributeValue {
    @Override
    public String toString() {
      return Names.quote(value, '"');
    }
  }

  /** True or false. */
  record FlagValue(boolean value) implements AttributeValue {
    @Override
    public String toString() {
      return Boolean.toString(value);
    }
  }

  /** A list in brackets. */
  record ListValue(List<AttributeValue> items) implements AttributeValue {
    public ListValue {
      items = List.copyOf(items);
    }

    @Override
    public AttributeValue mapSizes(UnaryOperator<Dim> change) {
      return new ListValue(items.stream().map(item -> item.mapSizes(change)).toList());
    }

    @Override
    public Stream<Dim> sizes() {
      return items.stream().flatMap(AttributeValue::sizes);
    }

    @Override
    public String toString() {
      return items.toString();
    }
  }
}
