package dev.ingot.tensor;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Objects;
import org.jetbrains.annotations.ApiStatus;

/**
 * A tensor's elements as little-endian bytes, converted a block at a time.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class TensorStream extends InputStream {
  private static final int BLOCK_ELEMENTS = 1 << 14;

  private final Tensor tensor;
  private final ByteBuffer block;
  private int converted;

  public TensorStream(Tensor tensor) {
    this.tensor = tensor;
    int bytes = Math.min(tensor.elementCount(), BLOCK_ELEMENTS) * tensor.elementType().bytes();
    this.block = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN).limit(0);
  }

  @Override
  public int read() {
    return fill() ? Byte.toUnsignedInt(block.get()) : -1;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, target.length);
    if (length > 0 && !fill()) {
      return -1;
    }
    int count = Math.min(length, block.remaining());
    block.get(target, offset, count);
    return count;
  }

  private boolean fill() {
    if (!block.hasRemaining()) {
      int count = Math.min(tensor.elementCount() - converted, BLOCK_ELEMENTS);
      block.clear().limit(count * tensor.elementType().bytes());
      tensor.range(converted, count).copyTo(Tensor.wrap(tensor.elementType(), block, count));
      converted += count;
    }
    return block.hasRemaining();
  }

  /** Fills a tensor with the next bytes of a stream that has the form of this class. */
  public static void fill(Tensor target, InputStream in) throws IOException {
    int width = target.elementType().bytes();
    byte[] block = new byte[1 << 16];
    for (int done = 0, count; done < target.elementCount(); done += count) {
      count = Math.min(block.length / width, target.elementCount() - done);
      if (in.readNBytes(block, 0, count * width) < count * width) {
        throw new EOFException("it ends within " + target);
      }
      ByteBuffer bytes = ByteBuffer.wrap(block, 0, count * width).order(ByteOrder.LITTLE_ENDIAN);
      Tensor.wrap(target.elementType(), bytes, count).copyTo(0, target, done, count);
    }
  }
}
