package dev.ingot.runtime.loops;

import dev.ingot.runtime.layout.Layout;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A tensor in native memory. An index counts elements from the start of the storage, so it includes
 * the layout's offset. Every access is checked against the storage's bounds.
 */
public final class Elements {
  private static final int PIECE_SHIFT = Integer.numberOfTrailingZeros(NativeBytes.PIECE_BYTES);

  /** Windows overlap by this much, so that a row or a run that starts in one also ends in it. */
  private static final int OVERLAP_BYTES = 1 << 20;

  private final Layout layout;
  private final ElementType type;
  private final int width;
  private final ByteBuffer[] windows;
  private final FloatBuffer[] floatWindows;
  private final DoubleBuffer[] doubleWindows;
  private final long[] shape;

  /** Vectors that together cover a dense layout. They are made for the first copy, and kept. */
  private Tensor @Nullable [] pieces;

  public Elements(NativeBytes storage, Layout layout) {
    this.layout = layout;
    this.type = layout.type();
    this.width = type.bytes();
    this.shape = layout.shape().toArray();
    this.windows = new ByteBuffer[(int) (storage.bytes() >> PIECE_SHIFT) + 1];
    Arrays.setAll(
        windows,
        i -> storage.buffer((long) i << PIECE_SHIFT, NativeBytes.PIECE_BYTES + OVERLAP_BYTES));
    this.floatWindows = new FloatBuffer[windows.length];
    Arrays.setAll(floatWindows, i -> windows[i].asFloatBuffer());
    this.doubleWindows = new DoubleBuffer[type == ElementType.F64 ? windows.length : 0];
    for (int i = 0; i < doubleWindows.length; i++) {
      doubleWindows[i] = windows[i].asDoubleBuffer();
    }
  }

  /** Fills a dense row-major layout from {@code tensor}. */
  public void copyFrom(Tensor tensor) {
    int done = 0;
    for (Tensor piece : pieces()) {
      tensor.copyTo(done, piece, 0, piece.elementCount());
      done += piece.elementCount();
    }
  }

  /** Fills {@code tensor} from a dense row-major layout. */
  public void copyTo(Tensor tensor) {
    int done = 0;
    for (Tensor piece : pieces()) {
      piece.copyTo(0, tensor, done, piece.elementCount());
      done += piece.elementCount();
    }
  }

  /** Copies a dense row-major layout to the heap. */
  public Tensor toTensor() {
    Tensor tensor = Tensor.zeros(type, shape);
    copyTo(tensor);
    return tensor;
  }

  public Layout layout() {
    return layout;
  }

  public ElementType type() {
    return type;
  }

  public long size(int axis) {
    return layout.shape().get(axis);
  }

  public long stride(int axis) {
    return layout.strides().get(axis);
  }

  public float getFloat(long index) {
    return window(index).getFloat(position(index));
  }

  public void setFloat(long index, float value) {
    window(index).putFloat(position(index), value);
  }

  /** Reads an {@code f32} or an {@code f64}. */
  public double getReal(long index) {
    return type == ElementType.F64 ? window(index).getDouble(position(index)) : getFloat(index);
  }

  public void setReal(long index, double value) {
    if (type == ElementType.F64) {
      window(index).putDouble(position(index), value);
    } else {
      setFloat(index, (float) value);
    }
  }

  public int getInt(long index) {
    return window(index).getInt(position(index));
  }

  /** Reads an integer, or the bits of a float. */
  public long getLong(long index) {
    ByteBuffer window = window(index);
    int position = position(index);
    return switch (type) {
      case I64, U64, F64 -> window.getLong(position);
      case I32, F32, STRING -> window.getInt(position);
      case U32 -> Integer.toUnsignedLong(window.getInt(position));
      case I16, F16, BF16 -> window.getShort(position);
      case U16 -> window.getChar(position);
      case I8 -> window.get(position);
      case U8 -> window.get(position) & 0xff;
      case BOOL -> window.get(position) == 0 ? 0 : 1;
    };
  }

  /** Writes the low bits of an integer, or the bits of a float. */
  public void setLong(long index, long value) {
    switch (width) {
      case Long.BYTES -> window(index).putLong(position(index), value);
      case Integer.BYTES -> window(index).putInt(position(index), (int) value);
      case Short.BYTES -> window(index).putShort(position(index), (short) value);
      default -> window(index).put(position(index), (byte) value);
    }
  }

  /** Fills {@code floats} with neighbouring elements, which lie within one piece. */
  public void read(long index, float[] floats) {
    floatWindows[piece(index)].get(position(index) / Float.BYTES, floats);
  }

  /** Reads {@code count} neighbouring {@code f64} elements, which lie within one piece. */
  public void readDoubles(long index, double[] doubles, int count) {
    doubleWindows[piece(index)].get(position(index) / Double.BYTES, doubles, 0, count);
  }

  public void writeDoubles(long index, double[] doubles, int count) {
    doubleWindows[piece(index)].put(position(index) / Double.BYTES, doubles, 0, count);
  }

  /** Writes {@code floats} to neighbouring elements, which lie within one piece. */
  public void write(long index, float[] floats) {
    floatWindows[piece(index)].put(position(index) / Float.BYTES, floats);
  }

  /** Reads eight neighbouring elements of one byte at once. */
  public long getEightBytes(long index) {
    return window(index).getLong(position(index));
  }

  public void read(long index, long stride, RowBuffer row, int count) {
    if (type != ElementType.F32) {
      if (stride == 0) {
        Arrays.fill(row.longs, 0, count, getLong(index));
        return;
      }
      for (int i = 0; i < count; i++) {
        row.longs[i] = getLong(index + i * stride);
      }
    } else if (stride == 1) {
      floatWindows[piece(index)].get(position(index) / Float.BYTES, row.floats, 0, count);
    } else if (stride == 0) {
      Arrays.fill(row.floats, 0, count, getFloat(index));
    } else {
      for (int i = 0; i < count; i++) {
        row.floats[i] = getFloat(index + i * stride);
      }
    }
  }

  public void write(long index, long stride, RowBuffer row, int count) {
    if (type != ElementType.F32) {
      for (int i = 0; i < count; i++) {
        setLong(index + i * stride, row.longs[i]);
      }
    } else if (stride == 1) {
      floatWindows[piece(index)].put(position(index) / Float.BYTES, row.floats, 0, count);
    } else {
      for (int i = 0; i < count; i++) {
        setFloat(index + i * stride, row.floats[i]);
      }
    }
  }

  /** Copies {@code count} neighbouring elements from {@code source}, which has the same type. */
  public void copyRun(long index, Elements source, long sourceIndex, long count) {
    if (count == 1) {
      setLong(index, source.getLong(sourceIndex));
      return;
    }
    int limit = OVERLAP_BYTES / width;
    for (long done = 0; done < count; done += limit) {
      long from = sourceIndex + done;
      int bytes = (int) Math.min(limit, count - done) * width;
      window(index + done)
          .put(position(index + done), source.window(from), source.position(from), bytes);
    }
  }

  /** Copies {@code count} runs, which begin at {@code base} plus their starts, side by side. */
  public void copyRuns(
      long index, Elements source, long base, long[] starts, int count, long length) {
    if (length == 1 && width == Integer.BYTES && windows.length + source.windows.length == 2) {
      ByteBuffer from = source.windows[0];
      ByteBuffer to = windows[0];
      for (int i = 0; i < count; i++) {
        to.putInt(
            (int) (index + i) * Integer.BYTES,
            from.getInt((int) (base + starts[i]) * Integer.BYTES));
      }
      return;
    }
    for (int i = 0; i < count; i++) {
      copyRun(index + i * length, source, base + starts[i], length);
    }
  }

  private Tensor[] pieces() {
    if (pieces == null) {
      List<Tensor> vectors = new ArrayList<>();
      long index = layout.offset();
      long end = index + layout.count();
      while (index < end) {
        int count =
            (int) Math.min(end - index, (NativeBytes.PIECE_BYTES - position(index)) / width);
        ByteBuffer bytes = window(index).slice(position(index), count * width);
        vectors.add(Tensor.wrap(type, bytes.order(ByteOrder.LITTLE_ENDIAN), count));
        index += count;
      }
      pieces = vectors.toArray(Tensor[]::new);
    }
    return pieces;
  }

  private int piece(long index) {
    return (int) ((index * width) >> PIECE_SHIFT);
  }

  private ByteBuffer window(long index) {
    return windows[piece(index)];
  }

  private int position(long index) {
    return (int) ((index * width) & (NativeBytes.PIECE_BYTES - 1));
  }
}
