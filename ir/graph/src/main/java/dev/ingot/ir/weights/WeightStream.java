package dev.ingot.ir.weights;

import static dev.ingot.tensor.file.WeightFormat.CHECKED_BYTES;
import static dev.ingot.tensor.file.WeightFormat.HEADER_BYTES;

import dev.ingot.tensor.file.WeightFormat;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import java.util.zip.CRC32C;

/** The bytes of a weights file in order: its header, its weights, and the checksums of those. */
final class WeightStream extends InputStream {
  private final WeightReader weights;
  private final long end;
  private final ByteBuffer checksums;
  private final CRC32C sum = new CRC32C();

  /** What is to be given out next. */
  private ByteBuffer pending;

  /** How far the weights have been read. */
  private long position = HEADER_BYTES;

  WeightStream(WeightReader weights) {
    this.weights = weights;
    this.end = weights.length();
    this.pending = ByteBuffer.wrap(WeightFormat.checkedHeader(end));
    this.checksums =
        ByteBuffer.allocate(Math.toIntExact(WeightFormat.checkedLength(end) - end))
            .order(ByteOrder.LITTLE_ENDIAN);
  }

  @Override
  public int read() {
    return fill() ? Byte.toUnsignedInt(pending.get()) : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, target.length);
    if (length > 0 && !fill()) {
      return -1;
    }
    int count = Math.min(length, pending.remaining());
    pending.get(target, offset, count);
    return count;
  }

  private boolean fill() {
    if (!pending.hasRemaining() && position < end) {
      pending = pending.capacity() == CHECKED_BYTES ? pending : ByteBuffer.allocate(CHECKED_BYTES);
      pending.clear().limit((int) Math.min(CHECKED_BYTES, end - position));
      weights.read(position, pending);
      position += pending.flip().limit();
      sum.reset();
      sum.update(pending.array(), 0, pending.limit());
      checksums.putInt((int) sum.getValue());
      if (position == end) {
        checksums.flip();
      }
    } else if (!pending.hasRemaining()) {
      pending = checksums;
    }
    return pending.hasRemaining();
  }
}
