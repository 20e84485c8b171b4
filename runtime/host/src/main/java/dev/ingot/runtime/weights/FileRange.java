package dev.ingot.runtime.weights;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;

/** Some bytes of an open file. */
record FileRange(FileChannel file, long start, long length) {
  /** Returns {@code count} bytes from {@code offset} on, in a little-endian buffer. */
  ByteBuffer read(long offset, int count) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(count).order(ByteOrder.LITTLE_ENDIAN);
    read(offset, bytes);
    return bytes.flip();
  }

  /** Fills a buffer whose position is zero. */
  void read(long offset, ByteBuffer target) throws IOException {
    while (target.hasRemaining()) {
      if (file.read(target, start + offset + target.position()) < 0) {
        throw new EOFException("the file ends early");
      }
    }
  }
}
