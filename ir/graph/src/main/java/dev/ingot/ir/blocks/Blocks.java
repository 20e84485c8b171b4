package dev.ingot.ir.blocks;

import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.SourceFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** A constant that gives any box of its elements on demand. Callers must not change them. */
public final class Blocks {
  private static final int MIN_BLOCK = 1 << 18;
  private static final int MAX_BLOCK = 1 << 21;

  /** So many rows of a transposed matrix are runs of a useful length in its source. */
  private static final int BLOCK_ROWS = 256;

  /** The JDK keeps native memory of the size of the longest read into the heap. */
  private static final int MAX_READ_BYTES = 1 << 20;

  private final ElementType element;
  private final long[] shape;
  private final int count;
  private final Function<Box, Tensor> boxes;

  /** Gives some neighbouring elements of a constant, in any shape. */
  @FunctionalInterface
  public interface Ranges {
    Tensor read(long start, int count);
  }

  /** Takes a function that gives a box as a tensor of the box's shape. */
  public Blocks(TensorType type, Function<Box, Tensor> boxes) {
    this.element = type.element();
    this.shape = type.sizes();
    this.count = Tensor.elementCount(shape);
    this.boxes = boxes;
  }

  /** Cuts boxes from a tensor that is in memory already. */
  public static Blocks of(Tensor tensor) {
    return ofRanges(TensorType.of(tensor), (start, count) -> tensor.range((int) start, count));
  }

  /** Puts boxes together from their runs. */
  public static Blocks ofRanges(TensorType type, Ranges ranges) {
    long[] shape = type.sizes();
    return new Blocks(
        type,
        box -> {
          Collector collector = new Collector(type.element(), box.count());
          box.forEachRun(shape, (start, count) -> collector.add(ranges.read(start, count)));
          return collector.vector().reshape(box.shape());
        });
  }

  /** Reads row-major, little-endian elements from {@code offset} in a file. */
  public static Blocks inFile(TensorType type, SourceFile file, long offset) {
    return inFile(
        type,
        file,
        offset,
        type.element().bytes(),
        (bytes, shape) -> Tensor.wrap(type.element(), bytes, shape));
  }

  /**
   * Reads row-major elements of {@code width} bytes, which {@code decoder} makes a tensor of. They
   * are read by position, because the pages of a mapping would count as the process's memory.
   */
  public static Blocks inFile(
      TensorType type,
      SourceFile source,
      long offset,
      int width,
      BiFunction<ByteBuffer, long[], Tensor> decoder) {
    long[] shape = type.sizes();
    Path file = source.path();
    return new Blocks(
        type,
        box -> {
          ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(box.count(), width));
          try (FileChannel channel = FileChannel.open(file)) {
            box.forEachRun(
                shape,
                (start, count) ->
                    read(file, channel, offset + start * width, bytes, count * width));
          } catch (IOException failure) {
            throw IngotException.reading(file, failure);
          }
          source.verify();
          return decoder.apply(bytes.flip().order(ByteOrder.LITTLE_ENDIAN), box.shape());
        });
  }

  public int count() {
    return count;
  }

  /** Returns how many elements to ask for at a time: whole rows, unless one is too long. */
  public int blockLength() {
    long row = shape.length == 0 || count == 0 ? 1 : count / shape[0];
    long length = Math.min(MAX_BLOCK, Math.max(MIN_BLOCK, BLOCK_ROWS * row));
    return (int) (row <= length ? length / row * row : length);
  }

  /** Returns {@code length} elements from a flat index on, as a vector. */
  public Tensor range(long start, int length) {
    Collector collector = new Collector(element, length);
    List<Box> parts = Box.covering(shape, start, length);
    parts.forEach(box -> collector.add(read(box)));
    return collector.vector();
  }

  /** Returns all elements at once. */
  public Tensor whole() {
    Collector collector = new Collector(element, count);
    for (long start = 0; start < count; start += blockLength()) {
      collector.add(range(start, (int) Math.min(blockLength(), count - start)));
    }
    return collector.vector().reshape(shape);
  }

  Tensor read(Box box) {
    return boxes.apply(box);
  }

  long[] shape() {
    return shape.clone();
  }

  private static void read(
      Path file, FileChannel channel, long position, ByteBuffer target, int bytes) {
    int first = target.position();
    try {
      while (target.position() < first + bytes) {
        target.limit(Math.min(first + bytes, target.position() + MAX_READ_BYTES));
        if (channel.read(target, position + target.position() - first) < 0) {
          throw new EOFException("it has become shorter since it was opened");
        }
      }
    } catch (IOException failure) {
      throw IngotException.reading(file, failure);
    }
  }

  /** Joins pieces into a vector, which is no copy if there is only one. */
  private static final class Collector {
    private final int length;
    private Tensor vector;
    private int filled;

    Collector(ElementType element, int length) {
      this.length = length;
      this.vector = Tensor.zeros(element, 0);
    }

    void add(Tensor piece) {
      int added = piece.elementCount();
      if (added == length) {
        vector = piece.reshape(length);
        return;
      }
      if (filled == 0) {
        vector = Tensor.zeros(vector.elementType(), length);
      }
      piece.copyTo(0, vector, filled, added);
      filled += added;
    }

    Tensor vector() {
      return vector;
    }
  }
}
