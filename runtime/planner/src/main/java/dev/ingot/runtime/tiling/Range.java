package dev.ingot.runtime.tiling;

import java.util.ArrayList;
import java.util.List;

/** The positions from {@code start} up to {@code end}. */
public record Range(long start, long end) {
  public static Range upTo(long end) {
    return new Range(0, end);
  }

  public static long ceilDiv(long dividend, long divisor) {
    return (dividend + divisor - 1) / divisor;
  }

  public static long roundUp(long value, long multiple) {
    return ceilDiv(value, multiple) * multiple;
  }

  public long size() {
    return end - start;
  }

  /** Cuts it into at most {@code parts}, whose sizes differ by one at most. */
  public List<Range> split(long parts) {
    long count = Math.min(Math.max(1, parts), size());
    List<Range> pieces = new ArrayList<>();
    for (long i = 0; i < count; i++) {
      pieces.add(new Range(start + size() * i / count, start + size() * (i + 1) / count));
    }
    return pieces;
  }

  /** As {@link #split}, into parts of whole {@code unit}s but for the last. */
  public List<Range> splitInUnits(long unit, long parts) {
    return upTo(ceilDiv(size(), unit)).split(parts).stream()
        .map(some -> new Range(start + some.start * unit, Math.min(end, start + some.end * unit)))
        .toList();
  }

  /** Cuts it at each multiple of {@code period}. */
  public List<Range> cutAt(long period) {
    List<Range> pieces = new ArrayList<>();
    for (long from = start; from < end; from = (from / period + 1) * period) {
      pieces.add(new Range(from, Math.min(end, (from / period + 1) * period)));
    }
    return pieces;
  }
}
