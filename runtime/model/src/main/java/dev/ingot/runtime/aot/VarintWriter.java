package dev.ingot.runtime.aot;

import java.io.ByteArrayOutputStream;

/** Writes numbers as protobuf's zigzag varints, so that small ones of either sign take one byte. */
final class VarintWriter {
  private final ByteArrayOutputStream out = new ByteArrayOutputStream();

  void write(long number) {
    long rest = (number << 1) ^ (number >> 63);
    for (; (rest >>> 7) != 0; rest >>>= 7) {
      out.write((int) rest | 0x80);
    }
    out.write((int) rest);
  }

  /** Writes the length and then the bytes. */
  void write(byte[] bytes) {
    write(bytes.length);
    out.writeBytes(bytes);
  }

  byte[] toByteArray() {
    return out.toByteArray();
  }
}
