package dev.ingot.runtime.loops;

import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.layout.Layout;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Walks several layouts of one shape in step, a row at a time. It follows the first layout through
 * memory, and merges the axes that are contiguous in all of them. After the last row it starts
 * over.
 */
public final class Cursor {
  private final int maxLength;
  private final long[] sizes;

  /** By layout, then by merged axis, with the innermost first. */
  private final long[][] strides;

  private final long[] indices;
  private final long[] position;
  private final boolean empty;

  /** The length of the current row, or zero before the first. */
  private int length;

  private Cursor(int maxLength, List<Layout> layouts) {
    this.maxLength = maxLength;
    Layout leader = layouts.get(0);
    Permutation order = leader.format().order();
    long[] merged = new long[leader.rank() + 1];
    strides = new long[layouts.size()][merged.length];
    merged[0] = 1;
    int last = 0;
    for (int i = leader.rank() - 1; i >= 0; i--) {
      int axis = order.get(i);
      long size = leader.shape().get(axis);
      if (size == 1) {
        continue;
      }
      if (merged[last] > 1 && continues(layouts, axis, last, merged[last])) {
        merged[last] *= size;
        continue;
      }
      last += merged[last] == 1 ? 0 : 1;
      merged[last] = size;
      for (int k = 0; k < strides.length; k++) {
        strides[k][last] = layouts.get(k).strides().get(axis);
      }
    }
    sizes = Arrays.copyOf(merged, last + 1);
    position = new long[sizes.length];
    indices = layouts.stream().mapToLong(Layout::offset).toArray();
    empty = leader.count() == 0;
  }

  /** Walks in pieces that fit a {@link RowBuffer}. */
  public static Cursor byRows(List<Layout> layouts) {
    return new Cursor(RowBuffer.CAPACITY, layouts);
  }

  public static Cursor byElements(Layout... layouts) {
    return new Cursor(1, List.of(layouts));
  }

  /** Stops at the first element of each line along {@code axis}, in the result and the source. */
  public static Cursor byLines(int axis, Elements result, Elements source) {
    return byElements(result.layout().sliced(axis, 0, 1, 1), source.layout().sliced(axis, 0, 1, 1));
  }

  /** Goes back to before the first row, wherever an exception may have left the walk. */
  public void rewind() {
    for (int axis = 0; axis < sizes.length; axis++) {
      move(axis, -position[axis]);
    }
    length = 0;
  }

  /** Moves to the next row, and tells whether there is one. */
  public boolean next() {
    long step = length;
    for (int axis = 0; axis < sizes.length && !empty; axis++) {
      if (position[axis] + step < sizes[axis]) {
        move(axis, step);
        length = (int) Math.min(maxLength, sizes[0] - position[0]);
        return true;
      }
      move(axis, -position[axis]);
      step = 1;
    }
    length = 0;
    return false;
  }

  public int length() {
    return length;
  }

  /** Returns where the row starts in the {@code k}th layout. */
  public long index(int k) {
    return indices[k];
  }

  /** Returns the distance between the row's elements in the {@code k}th layout. */
  public long stride(int k) {
    return strides[k][0];
  }

  public void read(int k, Elements source, RowBuffer row) {
    source.read(indices[k], stride(k), row, length);
  }

  public void write(int k, Elements target, RowBuffer row) {
    target.write(indices[k], stride(k), row, length);
  }

  private boolean continues(List<Layout> layouts, int axis, int inner, long innerSize) {
    return IntStream.range(0, layouts.size())
        .allMatch(k -> layouts.get(k).strides().get(axis) == strides[k][inner] * innerSize);
  }

  private void move(int axis, long steps) {
    position[axis] += steps;
    for (int k = 0; k < indices.length; k++) {
      indices[k] += steps * strides[k][axis];
    }
  }
}
