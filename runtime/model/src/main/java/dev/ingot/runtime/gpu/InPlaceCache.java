package dev.ingot.runtime.gpu;

/**
 * A state of a sequence to which a call appends where it lies on the GPU.
 *
 * @param input its place among the call's inputs
 * @param capacity the positions that each of its rows must have room for
 */
public record InPlaceCache(int input, long capacity) {
  private static final long LEAST_GROWTH = 256;
  private static final long MOST_GROWTH = 4096;

  /** Doubles, up to a point, so that few lengths allocate. */
  static long capacityFor(long length) {
    long growth = Math.min(Math.max(Long.highestOneBit(length), LEAST_GROWTH), MOST_GROWTH);
    return (length / growth + 1) * growth;
  }
}
