package dev.ingot.runtime.loops.image;

import java.util.Arrays;

/**
 * The pixels that a sample reads along some axes, as offsets with weights. It is filled again for
 * each.
 */
final class PixelTaps {
  private static final int RECENT = 2;

  private long[] offsets = new long[4];
  private float[] weights = new float[4];
  private int count;

  int count() {
    return count;
  }

  long offset(int tap) {
    return offsets[tap];
  }

  float weight(int tap) {
    return weights[tap];
  }

  void clear() {
    count = 0;
  }

  void add(long offset, float weight) {
    if (count == offsets.length) {
      offsets = Arrays.copyOf(offsets, 2 * count);
      weights = Arrays.copyOf(weights, 2 * count);
    }
    offsets[count] = offset;
    weights[count++] = weight;
  }

  /** As {@link #add}, but a pixel that the sample before has read too is read once. */
  void merge(long offset, float weight) {
    for (int tap = Math.max(count - RECENT, 0); tap < count; tap++) {
      if (offsets[tap] == offset) {
        weights[tap] += weight;
        return;
      }
    }
    add(offset, weight);
  }
}
