package dev.ingot.tensor;

import dev.ingot.tensor.limit.Limits;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.jetbrains.annotations.ApiStatus;
import org.jspecify.annotations.Nullable;

/**
 * A dense array of one element type, in row-major order. A tensor shares the array or buffer that
 * it was made from, and needs no closing. The keys of a table may also be {@linkplain #ragged
 * ragged}.
 *
 * <pre>{@code
 * Tensor x = Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3);
 * float[] y = model.run(x).toFloatArray();
 * }</pre>
 */
public final class Tensor {
  /**
   * The highest rank of any tensor.
   *
   * @hidden
   */
  @ApiStatus.Internal public static final int MAX_RANK = Limits.RANK;

  /**
   * The most elements that one tensor holds, which is the limit of a Java array.
   *
   * @hidden
   */
  @ApiStatus.Internal public static final int MAX_ELEMENTS = Limits.ELEMENTS;

  /** The size that a ragged tensor reports for its second axis. */
  public static final long RAGGED = -1;

  private static final long HEAP_BYTES = Runtime.getRuntime().maxMemory();

  private final ElementType type;
  private final long[] shape;

  /** A buffer of the class that suits {@link #type}, at position zero. Strings leave it empty. */
  private final Buffer elements;

  private final int count;

  private final Object memory;
  private final long byteOffset;

  /** Where each row of a ragged tensor starts, and where the last one ends. */
  private final int @Nullable [] offsets;

  /** Takes a buffer over a whole array. */
  private Tensor(ElementType type, Buffer elements, long[] shape) {
    this(type, elements, elements.limit(), shape, elements.array(), 0);
  }

  Tensor(
      ElementType type, Buffer elements, int count, long[] shape, Object memory, long byteOffset) {
    this.memory = memory;
    this.byteOffset = byteOffset;
    this.type = type;
    this.elements = elements;
    this.shape = shape.clone();
    this.offsets = null;
    this.count = count;
    if (count != elementCount(this.shape)) {
      throw new IngotException(
          shape.length == 0
              ? count + " elements need a shape, which follows them, as in Tensor.of(values, 2, 3)"
              : "%s has %d elements, but %d were given"
                  .formatted(this, elementCount(this.shape), count));
    }
  }

  private Tensor(long[] keys, int[] offsets, int rows) {
    this.memory = keys;
    this.byteOffset = 0;
    this.type = ElementType.U64;
    this.elements = LongBuffer.wrap(keys, 0, offsets[rows]);
    this.count = offsets[rows];
    this.shape = new long[] {rows, RAGGED};
    this.offsets = offsets;
  }

  /** Wraps {@code values} as an {@code f32} tensor, without a copy. */
  public static Tensor of(float[] values, long... shape) {
    return new Tensor(ElementType.F32, FloatBuffer.wrap(values), shape);
  }

  /** Wraps {@code values} as an {@code f64} tensor, without a copy. */
  public static Tensor of(double[] values, long... shape) {
    return new Tensor(ElementType.F64, DoubleBuffer.wrap(values), shape);
  }

  /**
   * Wraps {@code values}, of which none may be null, as a {@code string} tensor, without a copy.
   */
  public static Tensor of(String[] values, long... shape) {
    return new Tensor(ElementType.STRING, ByteBuffer.allocate(0), values.length, shape, values, 0);
  }

  /** Wraps {@code values} as an {@code i64} tensor, without a copy. */
  public static Tensor of(long[] values, long... shape) {
    return new Tensor(ElementType.I64, LongBuffer.wrap(values), shape);
  }

  /** Wraps {@code values} as an {@code i32} tensor, without a copy. */
  public static Tensor of(int[] values, long... shape) {
    return new Tensor(ElementType.I32, IntBuffer.wrap(values), shape);
  }

  /** Copies {@code values} into a {@code bool} tensor. */
  public static Tensor of(boolean[] values, long... shape) {
    byte[] bytes = new byte[values.length];
    for (int i = 0; i < bytes.length; i++) {
      bytes[i] = (byte) (values[i] ? 1 : 0);
    }
    return new Tensor(ElementType.BOOL, ByteBuffer.wrap(bytes), shape);
  }

  /** Wraps {@code keys} as a {@code u64} tensor, without a copy. */
  public static Tensor keys(long[] keys, long... shape) {
    return new Tensor(ElementType.U64, LongBuffer.wrap(keys), shape);
  }

  /**
   * Wraps rows of varying length as a {@code u64[n, *]} tensor, without a copy. Row {@code i} has
   * the keys from {@code offsets[i]} up to {@code offsets[i + 1]}, and may be empty.
   *
   * <pre>{@code
   * Tensor ids = Tensor.ragged(new long[] {17, 93, 5}, new int[] {0, 2, 3}); // [17, 93] and [5]
   * }</pre>
   */
  public static Tensor ragged(long[] keys, int[] offsets) {
    Tensor tensor = ragged(keys, offsets, Math.max(offsets.length - 1, 0));
    if (tensor.elementCount() != keys.length) {
      throw new IngotException(
          "the offsets of %s end at %d, but %d keys were given"
              .formatted(tensor, tensor.elementCount(), keys.length));
    }
    return tensor;
  }

  /** As the other {@code ragged}, for the first {@code rows} rows of arrays that may be longer. */
  public static Tensor ragged(long[] keys, int[] offsets, int rows) {
    if (rows < 0 || rows >= offsets.length) {
      throw new IngotException(
          "%d rows need %d offsets, but %d were given".formatted(rows, rows + 1L, offsets.length));
    }
    if (offsets[0] != 0) {
      throw new IngotException("the first offset must be 0, but is " + offsets[0]);
    }
    for (int row = 0; row < rows; row++) {
      if (offsets[row + 1] < offsets[row] || offsets[row + 1] > keys.length) {
        throw new IngotException(
            "row %d cannot go from offset %d to %d, in %d keys"
                .formatted(row, offsets[row], offsets[row + 1], keys.length));
      }
    }
    return new Tensor(keys, offsets, rows);
  }

  /** Returns an {@code f32} tensor of rank 0. */
  public static Tensor scalar(float value) {
    return of(new float[] {value});
  }

  /** Wraps what remains of {@code bytes}, in that buffer's byte order, without a copy. */
  public static Tensor wrap(ElementType type, ByteBuffer bytes, long... shape) {
    if (bytes.remaining() % type.bytes() != 0) {
      throw new IngotException(
          "%d bytes are no whole number of %s elements".formatted(bytes.remaining(), type));
    }
    Buffer elements = TypedBuffers.view(type, bytes);
    Object memory = bytes.hasArray() ? bytes.array() : bytes;
    long start = (long) bytes.position() + (bytes.hasArray() ? bytes.arrayOffset() : 0);
    return new Tensor(type, elements, elements.limit(), shape, memory, start);
  }

  /** Allocates a tensor of zeros, or of empty strings, on the heap. */
  public static Tensor zeros(ElementType type, long... shape) {
    int count = elementCount(shape);
    long bytes = (long) count * type.bytes();
    if (bytes > HEAP_BYTES) {
      throw new IngotException(
          "%s%s needs %d MB, but the heap has %d MB; raise -Xmx"
              .formatted(type, Arrays.toString(shape), bytes >> 20, HEAP_BYTES >> 20));
    }
    if (type == ElementType.STRING) {
      String[] strings = new String[count];
      Arrays.fill(strings, "");
      return of(strings, shape);
    }
    return new Tensor(type, TypedBuffers.allocate(type, count), shape);
  }

  /**
   * Returns the number of elements in a tensor of this shape.
   *
   * @throws IngotException if no tensor can have the shape
   * @hidden
   */
  @ApiStatus.Internal
  public static int elementCount(long[] shape) {
    if (shape.length > MAX_RANK) {
      throw badShape(shape, "has more than " + MAX_RANK + " axes");
    }
    double count = 1;
    for (long size : shape) {
      if (size < 0) {
        throw badShape(shape, "has a negative size");
      }
      count *= (double) size;
    }
    if (count > MAX_ELEMENTS) {
      throw badShape(shape, "has more than " + MAX_ELEMENTS + " elements");
    }
    return (int) count;
  }

  /** Returns the number of elements, which for a ragged tensor is that of all its keys. */
  public int elementCount() {
    return count;
  }

  private static IngotException badShape(long[] shape, String fault) {
    return new IngotException("the shape " + Arrays.toString(shape) + " " + fault);
  }

  public ElementType elementType() {
    return type;
  }

  /** Returns the size of each axis, in a new array. */
  public long[] shape() {
    return shape.clone();
  }

  public int rank() {
    return shape.length;
  }

  /** Returns the size of an axis, counted from 0. */
  public long size(int axis) {
    return shape[axis];
  }

  /** Tells whether the rows vary in length. The second size is then {@link #RAGGED}. */
  public boolean isRagged() {
    return offsets != null;
  }

  /**
   * Returns the flat index at which a row of a matrix starts, ragged or not. For the row after the
   * last, that is the number of elements.
   */
  public int rowStart(int row) {
    Objects.checkIndex(row, shape[0] + 1);
    return offsets != null ? offsets[row] : (int) (row * shape[1]);
  }

  /** Returns the size of all elements in bytes. */
  public long byteCount() {
    return (long) elementCount() * type.bytes();
  }

  /** Tells whether the tensor wraps a buffer that cannot be written. */
  public boolean isReadOnly() {
    return elements.isReadOnly();
  }

  /**
   * Returns the array that holds the elements, or the {@link ByteBuffer} if it shows no array.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public Object memory() {
    return memory;
  }

  /**
   * Returns how many bytes of {@link #memory} come before the first element.
   *
   * @hidden
   */
  @ApiStatus.Internal
  public long byteOffset() {
    return byteOffset;
  }

  /** Returns the same elements under another shape, without a copy. */
  public Tensor reshape(long... newShape) {
    return new Tensor(type, elements, count, newShape, memory, byteOffset);
  }

  /** Returns {@code count} elements from the flat {@code index} on as a vector, without a copy. */
  public Tensor range(int index, int count) {
    long start = byteOffset + (long) index * type.bytes();
    Objects.checkFromIndexSize(index, count, this.count);
    Buffer part = type == ElementType.STRING ? elements : elements.slice(index, count);
    return new Tensor(type, part, count, new long[] {count}, memory, start);
  }

  /** Reads the element at a flat index. A {@code bool} reads as 0 or 1. */
  public double getDouble(int index) {
    return TypedBuffers.getDouble(type, elements, index);
  }

  /** Reads the element at a flat index. A float is rounded toward zero. */
  public long getLong(int index) {
    return TypedBuffers.getLong(type, elements, index);
  }

  /** Reads the element at a flat index of a {@code string} tensor. */
  public String getString(int index) {
    int position = stringPosition(index, 1);
    String value = ((String[]) memory)[position];
    if (value == null) {
      throw new IngotException("element " + index + " of " + this + " is null");
    }
    return value;
  }

  /** Writes the element at a flat index. An integer type takes the value rounded toward zero. */
  public void setDouble(int index, double value) {
    TypedBuffers.setDouble(type, elements, index, value);
  }

  /** Writes the element at a flat index. A narrower integer type keeps the low bits. */
  public void setLong(int index, long value) {
    TypedBuffers.setLong(type, elements, index, value);
  }

  /** Writes the element at a flat index of a {@code string} tensor. */
  public void setString(int index, String value) {
    int position = stringPosition(index, 1);
    ((String[]) memory)[position] = value;
  }

  /** Returns where in its array a run of strings starts. */
  private int stringPosition(int index, int length) {
    if (type != ElementType.STRING) {
      throw new IngotException("the elements of " + this + " are no strings");
    }
    return (int) (byteOffset / type.bytes()) + Objects.checkFromIndexSize(index, length, count);
  }

  /** Copies the elements into a new array, converting them if they are not {@code f32}. */
  public float[] toFloatArray() {
    float[] values = new float[elementCount()];
    if (elements instanceof FloatBuffer floats) {
      floats.get(0, values);
    } else {
      for (int i = 0; i < values.length; i++) {
        values[i] = type.isFloat() ? (float) getDouble(i) : Numbers.toFloat(type, getLong(i));
      }
    }
    return values;
  }

  /** Copies the elements into a new array, converting them as {@link #getLong} does. */
  public long[] toLongArray() {
    long[] values = new long[elementCount()];
    Arrays.setAll(values, this::getLong);
    return values;
  }

  /** Copies the elements into a new array, converting them as {@link #getDouble} does. */
  public double[] toDoubleArray() {
    double[] values = new double[count];
    Arrays.setAll(values, this::getDouble);
    return values;
  }

  /** Copies the elements of a {@code string} tensor into a new array. */
  public String[] toStringArray() {
    String[] values = new String[count];
    Arrays.setAll(values, this::getString);
    return values;
  }

  /**
   * Returns the elements in another type, or this tensor if it has that one. A float is rounded to
   * the nearest float or toward zero, and an integer wraps. Strings convert to nothing else.
   *
   * <pre>{@code
   * Tensor half = Tensor.of(new float[] {0.1f, 2}, 2).cast(ElementType.F16);
   * }</pre>
   */
  public Tensor cast(ElementType to) {
    if (to == type) {
      return this;
    }
    Tensor result = zeros(to, shape);
    for (int i = 0; i < count; i++) {
      if (type.isFloat()) {
        result.setDouble(i, getDouble(i));
      } else if (to.isFloat()) {
        result.setDouble(
            i, to == ElementType.F32 ? Numbers.toFloat(type, getLong(i)) : getDouble(i));
      } else {
        result.setLong(i, getLong(i));
      }
    }
    return result;
  }

  /** Copies all elements over those of {@code target}, which has their type and their number. */
  public void copyTo(Tensor target) {
    if (target.elementCount() != elementCount()) {
      throw cannotCopy(target);
    }
    copyTo(0, target, 0, elementCount());
  }

  /** Copies {@code count} elements between flat indices, as {@link System#arraycopy} does. */
  public void copyTo(int from, Tensor target, int to, int count) {
    if (target.type != type) {
      throw cannotCopy(target);
    }
    if (type == ElementType.STRING) {
      System.arraycopy(
          memory,
          stringPosition(from, count),
          target.memory,
          target.stringPosition(to, count),
          count);
    } else {
      TypedBuffers.copy(type, elements, from, target.elements, to, count);
    }
  }

  private IngotException cannotCopy(Tensor target) {
    return new IngotException(this + " cannot be copied into " + target);
  }

  /** Tensors are equal if their types, shapes and elements are, with NaN equal to NaN. */
  @Override
  public boolean equals(Object other) {
    if (!(other instanceof Tensor that)
        || type != that.type
        || !Arrays.equals(shape, that.shape)
        || elementCount() != that.elementCount()) {
      return false;
    }
    for (int i = 0; i < elementCount(); i++) {
      if (type == ElementType.STRING
          ? !getString(i).equals(that.getString(i))
          : bits(i) != that.bits(i)) {
        return false;
      }
    }
    int ends = offsets == null ? 0 : (int) shape[0] + 1;
    return offsets == null || Arrays.equals(offsets, 0, ends, that.offsets, 0, ends);
  }

  /** Hashes the type, the shape and the first elements, so that it is cheap for any size. */
  @Override
  public int hashCode() {
    int hash = Objects.hash(type.name(), Arrays.hashCode(shape));
    for (int i = 0; i < Math.min(elementCount(), 16); i++) {
      hash = 31 * hash + Long.hashCode(bits(i));
    }
    return hash;
  }

  private long bits(int index) {
    if (type == ElementType.STRING) {
      return getString(index).hashCode();
    }
    return type.isFloat() ? Double.doubleToLongBits(getDouble(index)) : getLong(index);
  }

  /** Returns the type and shape, such as {@code f32[1, 3, 224, 224]}. */
  @Override
  public String toString() {
    return isRagged() ? type + "[" + shape[0] + ", *]" : type + Arrays.toString(shape);
  }
}
