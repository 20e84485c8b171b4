package dev.ingot.executor.feed;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The values of one input, for the examples of a batch. Its arrays grow, and are used again. */
public final class Column {
  /** The headers of a string and of its array, in floats. */
  private static final long STRING_WEIGHT = 12;

  private final Field field;
  private float[] floats = new float[0];

  /** The integers, or the bits of each {@code f64}. */
  private long[] integers = new long[0];

  private String[] strings = new String[0];

  /** Where each example starts, and where the last one ends. */
  private int[] offsets = new int[2];

  private int size;

  public Column(Field field) {
    this.field = field;
  }

  Field field() {
    return field;
  }

  /** Returns about how many floats' worth of memory the values take. */
  long weight() {
    return field.type() == ElementType.STRING
        ? Arrays.stream(strings, 0, size).mapToLong(Column::weightOf).sum()
        : size;
  }

  static long weightOf(String text) {
    return STRING_WEIGHT + text.length() / Float.BYTES;
  }

  boolean hasNan(int example) {
    IntPredicate isNan =
        field.type() == ElementType.F64
            ? i -> Double.isNaN(Double.longBitsToDouble(integers[i]))
            : i -> Float.isNaN(floats[i]);
    return field.type().isFloat()
        && IntStream.range(offsets[example], offsets[example + 1]).anyMatch(isNan);
  }

  /** Adds a value to a column of any float type. */
  public void addDouble(double value) {
    if (field.type() == ElementType.F64) {
      addInteger(Double.doubleToRawLongBits(value));
    } else {
      addFloat((float) value);
    }
  }

  /** Adds a value to a column of strings. */
  public void addString(String value) {
    if (size == strings.length) {
      strings = Arrays.copyOf(strings, grown(size));
    }
    strings[size++] = value;
  }

  /** Adds a value to a column of {@code f32} or of a 16-bit float. */
  public void addFloat(float value) {
    if (size == floats.length) {
      floats = Arrays.copyOf(floats, grown(size));
    }
    floats[size++] = value;
  }

  /** Adds a value to a column of any other type, whose field {@linkplain Field#holds holds} it. */
  public void addInteger(long value) {
    if (size == integers.length) {
      integers = Arrays.copyOf(integers, grown(size));
    }
    integers[size++] = value;
  }

  /** Adds the values of an example of another column of the same field. */
  void addAll(Column other, int example) {
    for (int i = other.offsets[example]; i < other.offsets[example + 1]; i++) {
      if (field.type() == ElementType.STRING) {
        addString(other.strings[i]);
      } else if (field.type() == ElementType.F32 || field.type().isHalf()) {
        addFloat(other.floats[i]);
      } else {
        addInteger(other.integers[i]);
      }
    }
  }

  /** Ends the example of this index with the values that were added. */
  public void end(int example) {
    if (example + 1 == offsets.length) {
      offsets = Arrays.copyOf(offsets, grown(offsets.length));
    }
    offsets[example + 1] = size;
  }

  /** Drops all values but those of the first examples. */
  void keep(int examples) {
    size = offsets[examples];
  }

  /** Returns the first examples. For {@code f32}, {@code i64} and {@code u64} that is no copy. */
  public Tensor tensor(int examples) {
    if (field.ragged()) {
      return Tensor.ragged(integers, offsets, examples);
    }
    long[] shape = new long[field.shape().size() + 1];
    Arrays.setAll(shape, axis -> axis == 0 ? examples : field.shape().get(axis - 1));
    Tensor all =
        switch (field.type()) {
          case F32 -> Tensor.of(floats, floats.length);
          case I64 -> Tensor.of(integers, integers.length);
          case U64 -> Tensor.keys(integers, integers.length);
          case F16, BF16 -> Tensor.of(floats, floats.length).cast(field.type());
          case F64 ->
              Tensor.of(
                  Arrays.stream(integers, 0, size).mapToDouble(Double::longBitsToDouble).toArray(),
                  size);
          case STRING -> Tensor.of(strings, strings.length);
          case I32, I16, I8, U32, U16, U8, BOOL -> narrowed();
        };
    return all.range(0, offsets[examples]).reshape(shape);
  }

  private Tensor narrowed() {
    Tensor narrow = Tensor.zeros(field.type(), size);
    for (int i = 0; i < size; i++) {
      narrow.setLong(i, integers[i]);
    }
    return narrow;
  }

  private int grown(int length) {
    if (length == Tensor.MAX_ELEMENTS) {
      throw new IngotException("a batch is too large for " + field + "; lower batch_size");
    }
    return (int) Math.min(2L * length + 64, Tensor.MAX_ELEMENTS);
  }
}
