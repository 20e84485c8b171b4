package dev.ingot.runtime.loops;

import java.nio.ByteBuffer;

/** Bytes outside the heap, as a loop sees them. */
public interface NativeBytes {
  /** The length of the pieces in which long memory is handled, as a buffer holds under 2 GiB. */
  int PIECE_BYTES = 1 << 30;

  long bytes();

  /** Returns a little-endian buffer over at most {@code limit} bytes from {@code offset} on. */
  ByteBuffer buffer(long offset, int limit);
}
