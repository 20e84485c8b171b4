package dev.ingot.runtime.gpu;

import dev.ingot.tensor.ElementType;

/**
 * A state of a sequence to which a call appends where it lies on the GPU.
 *
 * @param input its place among the call's inputs
 * @param type that of its elements on the GPU, which may differ from the input's
 * @param capacity the positions that each of its rows must have room for
 */
public record InPlaceCache(int input, ElementType type, long capacity) {
  private static final long LEAST_GROWTH = 256;
  private static final long MOST_GROWTH = 4096;

  /** Doubles, up to a point, so that few lengths allocate. */
  static long capacityFor(long length) {
    long growth = Math.min(Math.max(Long.highestOneBit(length), LEAST_GROWTH), MOST_GROWTH);
    return (length / growth + 1) * growth;
  }
}
