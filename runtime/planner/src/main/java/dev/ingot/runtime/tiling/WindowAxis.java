package dev.ingot.runtime.tiling;

import dev.ingot.runtime.jit.Taps;
import java.util.ArrayList;
import java.util.List;

/**
 * How a window slides along one axis.
 *
 * @param size of the source along the axis
 * @param pad the padding before the source
 */
public record WindowAxis(long size, int taps, int stride, int dilation, int pad) {
  /** Reads each position of an axis of any size once. */
  public static final WindowAxis POINT = new WindowAxis(Long.MAX_VALUE / 2, 1, 1, 1, 0);

  /** Equal tiles side by side, each of {@code rows} positions of the window. */
  public record Tiles(long start, int rows, long count, Taps taps) {}

  /** Returns where the window begins at {@code position}, which is negative in the padding. */
  public long first(long position) {
    return position * stride - pad;
  }

  /** Returns the extent of the source under so many positions, with any padding. */
  long extent(long positions) {
    return (positions - 1) * stride + (taps - 1L) * dilation + 1;
  }

  /** Returns the part of the source that {@code positions} read, which may be empty. */
  Range read(Range positions) {
    long start = Math.max(0, Math.min(size, first(positions.start())));
    return new Range(
        start,
        Math.max(start, Math.min(size, first(positions.start()) + extent(positions.size()))));
  }

  /** Covers {@code positions} with as few tiles as can be, of nearly one size. */
  public List<Tiles> tiles(Range positions, int maxRows) {
    long count = Range.ceilDiv(positions.size(), maxRows);
    List<Tiles> all = new ArrayList<>();
    if (count > 0) {
      int rows = (int) (positions.size() / count);
      long longer = positions.size() % count;
      append(all, positions.start(), rows + 1, longer);
      append(all, positions.start() + longer * (rows + 1), rows, count - longer);
    }
    return all;
  }

  /** Covers {@code positions} with tiles of {@code rows}, and a last one of the rest. */
  public List<Tiles> tilesOf(Range positions, int rows) {
    List<Tiles> all = new ArrayList<>();
    int rest = (int) (positions.size() % rows);
    append(all, positions.start(), rows, positions.size() / rows);
    append(all, positions.end() - rest, rest, rest > 0 ? 1 : 0);
    return all;
  }

  /** Appends {@code count} tiles: those at the padding one by one, and all between at once. */
  private void append(List<Tiles> all, long start, int rows, long count) {
    long done = 0;
    while (done < count) {
      long position = start + done * rows;
      long room = first(position) < 0 ? -1 : size - first(position) - extent(rows);
      long alike = room < 0 ? 1 : Math.min(count - done, room / ((long) rows * stride) + 1);
      Taps seen = seenBy(position, rows);
      Tiles last = all.isEmpty() ? null : all.get(all.size() - 1);
      if (last != null && last.rows == rows && last.taps.equals(seen)) {
        all.set(all.size() - 1, new Tiles(last.start, rows, last.count + alike, seen));
      } else {
        all.add(new Tiles(position, rows, alike, seen));
      }
      done += alike;
    }
  }

  /** Bounds the data by pixels that are read, so that tiles share code however wide the padding. */
  private Taps seenBy(long start, int rows) {
    long origin = first(start);
    int extent = (int) extent(rows);
    Taps whole = new Taps(taps, stride, dilation, 0, extent);
    if (origin >= 0 && origin + extent <= size) {
      return whole;
    }
    int first = extent;
    int end = 0;
    for (int row = 0; row < rows; row++) {
      for (int tap = 0; tap < taps; tap++) {
        int pixel = whole.pixel(row, tap);
        if (origin + pixel >= 0 && origin + pixel < size) {
          first = Math.min(first, pixel);
          end = Math.max(end, pixel + 1);
        }
      }
    }
    return new Taps(taps, stride, dilation, first, end);
  }
}
