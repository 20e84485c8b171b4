package dev.ingot.runtime.aot;

import java.util.Arrays;

/** Reads what a {@link VarintWriter} wrote. */
final class VarintReader {
  private final byte[] bytes;
  private int position;

  VarintReader(byte[] bytes) {
    this.bytes = bytes;
  }

  long readLong() {
    long zigzag = 0;
    for (int shift = 0; ; shift += 7) {
      byte next = bytes[position++];
      zigzag |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
    }
  }

  int readInt() {
    return (int) readLong();
  }

  byte[] readBytes() {
    int length = readInt();
    position += length;
    return Arrays.copyOfRange(bytes, position - length, position);
  }
}
