package dev.ingot.ir.weights;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.graph.Node;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives the weights of a {@link WeightLayout} by position, without a file. It holds one block of
 * one parameter at a time, so reading in order is fastest.
 */
public final class WeightReader {
  private final NavigableMap<Long, Node> parameters;
  private final long length;
  private @Nullable Opened opened;

  WeightReader(NavigableMap<Long, Node> parametersByOffset, long length) {
    this.parameters = parametersByOffset;
    this.length = length;
  }

  /** Returns the offset at which the last weight ends, with its padding. */
  public long length() {
    return length;
  }

  /**
   * Fills what remains of {@code target}, from an offset after the header. Both hold whole
   * elements. Any thread may call this.
   */
  public synchronized void read(long offset, ByteBuffer target) {
    Objects.checkFromIndexSize(offset, target.remaining(), length);
    long position = offset;
    while (target.hasRemaining()) {
      Map.Entry<Long, Node> parameter = Objects.requireNonNull(parameters.floorEntry(position));
      if (opened == null || opened.offset != parameter.getKey()) {
        opened = new Opened(parameter.getKey(), parameter.getValue());
      }
      int bytes = opened.copy(position - opened.offset, target);
      if (bytes == 0) {
        long next = Objects.requireNonNullElse(parameters.higherKey(position), length);
        bytes = (int) Math.min(target.remaining(), next - position);
        target.put(new byte[bytes]);
      }
      position += bytes;
    }
  }

  private static final class Opened {
    private final long offset;
    private final ElementType element;
    private final Blocks blocks;
    private Tensor block;
    private long blockStart;

    Opened(long offset, Node parameter) {
      this.offset = offset;
      this.element = parameter.type().element();
      this.blocks = parameter.blocks();
      this.block = Tensor.zeros(element, 0);
    }

    /** Copies from one block, and returns how many bytes that was: none after the last element. */
    int copy(long from, ByteBuffer target) {
      long index = from / element.bytes();
      if (index >= blocks.count()) {
        return 0;
      }
      if (index < blockStart || index >= blockStart + block.elementCount()) {
        int most = blocks.blockLength();
        long start = index / most * most;
        // A collection that met two blocks would promote them, until the whole heap is resident.
        block = Tensor.zeros(element, 0);
        block = blocks.range(start, (int) Math.min(most, blocks.count() - start));
        blockStart = start;
      }
      int skipped = (int) (index - blockStart);
      int count = Math.min(block.elementCount() - skipped, target.remaining() / element.bytes());
      int bytes = count * element.bytes();
      ByteBuffer room = target.slice(target.position(), bytes).order(ByteOrder.LITTLE_ENDIAN);
      block.copyTo(skipped, Tensor.wrap(element, room, count), 0, count);
      target.position(target.position() + bytes);
      return bytes;
    }
  }
}
