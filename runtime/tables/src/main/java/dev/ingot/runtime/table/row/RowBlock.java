package dev.ingot.runtime.table.row;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Whole rows in one array, on their way between a storage and a file or another storage. */
public final class RowBlock {
  private static final int MAX_BYTES = 1 << 19;

  private final int width;
  private final ByteBuffer buffer;
  private int size;

  /** Makes an empty block for {@code rows} rows, or for as many as suit one request. */
  public RowBlock(int width, int rows) {
    this(width, new byte[Math.min(rows, MAX_BYTES / RowView.bytes(width)) * RowView.bytes(width)]);
    clear();
  }

  /** Wraps an array that is full of rows. */
  public RowBlock(int width, byte[] rows) {
    this.width = width;
    this.buffer = ByteBuffer.wrap(rows).order(ByteOrder.LITTLE_ENDIAN);
    this.size = capacity();
  }

  public int size() {
    return size;
  }

  public int capacity() {
    return buffer.capacity() / RowView.bytes(width);
  }

  /** Returns the array whose first {@link #byteCount} bytes are the rows, without a copy. */
  public byte[] array() {
    return buffer.array();
  }

  public int byteCount() {
    return size * RowView.bytes(width);
  }

  public RowView row(int index) {
    return new RowView(width).at(buffer, Objects.checkIndex(index, size) * RowView.bytes(width));
  }

  public long[] keys() {
    long[] keys = new long[size];
    Arrays.setAll(keys, i -> row(i).key());
    return keys;
  }

  /** Appends a copy of a row, without its mark. */
  public void add(RowView source) {
    RowView copy = row(size++);
    copy.copyFrom(source);
    copy.mark(false);
  }

  public void forEach(Consumer<RowView> visitor) {
    for (int i = 0; i < size; i++) {
      visitor.accept(row(i));
    }
  }

  /** Drops the rows that fail a test. */
  public void retain(Predicate<RowView> test) {
    int kept = 0;
    for (int i = 0; i < size; i++) {
      if (test.test(row(i))) {
        row(kept++).copyFrom(row(i));
      }
    }
    size = kept;
  }

  public void clear() {
    size = 0;
  }
}
