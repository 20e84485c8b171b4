package dev.ingot.compiler.onnx.proto;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Numbers;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A tensor in a file. Its elements are neither checked nor touched until {@link #load}. */
public final class TensorProto {
  private static final int DIMS = 1;
  private static final int DATA_TYPE = 2;
  private static final int FLOAT_DATA = 4;
  private static final int INT32_DATA = 5;
  private static final int STRING_DATA = 6;
  private static final int INT64_DATA = 7;
  private static final int NAME = 8;
  private static final int RAW_DATA = 9;
  private static final int DOUBLE_DATA = 10;
  private static final int UINT64_DATA = 11;
  private static final int EXTERNAL_DATA = 13;
  private static final int DATA_LOCATION = 14;

  /** How much of a tensor that has to be copied is looked at in one go. */
  private static final int CHUNK_BYTES = 1 << 24;

  /** A tensor of more elements than this is never read as a shape, and is left in its file. */
  private static final int LARGE = 1 << 16;

  private final ProtoMessage message;
  private final ModelFolder folder;

  TensorProto(ProtoMessage message, ModelFolder folder) {
    this.message = message;
    this.folder = folder;
  }

  /** Reads a file that holds one tensor. Messages leave it to the caller to name the file. */
  public static TensorProto read(Path file) throws IOException {
    return new TensorProto(ProtoMessage.of(MappedFile.open(file)), new ModelFolder(file));
  }

  public String name() {
    return message.string(NAME);
  }

  public DataType type() {
    return DataType.of(message.integer(DATA_TYPE));
  }

  /**
   * Returns a constant, in {@code f32} for a 16-bit float and in bytes for a 4-bit integer. The
   * elements of a large one are checked to be there, but not read.
   */
  public Node toConstant() {
    DataType type = type();
    if (type.isNibble()) {
      return nibbles(type == DataType.INT4);
    }
    ElementType element = type.element().isHalf() ? ElementType.F32 : type.element();
    long[] shape = shape();
    long count = Tensor.elementCount(shape);
    long byteCount = count * type.bytes();
    List<FileSpan> parts =
        count > LARGE && type != DataType.STRING
            ? bytes(type, byteCount).orElse(List.of())
            : List.of();
    if (parts.size() != 1 || parts.get(0).length() != byteCount) {
      return Node.constant(load().cast(element));
    }
    TensorType tensorType = TensorType.of(element, shape);
    Blocks blocks =
        Blocks.inFile(
            tensorType,
            parts.get(0).file().source(),
            parts.get(0).offset(),
            type.bytes(),
            (bytes, sizes) -> Tensor.wrap(type.element(), bytes, sizes).cast(element));
    return Node.parameter(
        tensorType, new Initializer.InFile(() -> load().cast(element), blocks), false);
  }

  private Node nibbles(boolean signed) {
    long[] shape = shape();
    TensorType type = TensorType.of(signed ? ElementType.I8 : ElementType.U8, shape);
    long[] packed = {(Tensor.elementCount(shape) + 1L) / 2};
    Optional<List<FileSpan>> stored = bytes(DataType.UINT8, packed[0]);
    Blocks pairs;
    if (stored.isEmpty()) {
      pairs = Blocks.of(fromIntegers(DataType.UINT8, packed));
    } else {
      expect(packed[0], stored.get().stream().mapToLong(FileSpan::length).sum(), "bytes", shape);
      FileSpan span = stored.get().get(0);
      pairs =
          Blocks.inFile(TensorType.of(ElementType.U8, packed), span.file().source(), span.offset());
    }
    Blocks blocks =
        Blocks.ofRanges(type, (start, count) -> unpack(pairs, start, count, type.element()));
    return blocks.count() <= LARGE
        ? Node.constant(blocks.whole())
        : Node.parameter(type, new Initializer.InFile(blocks::whole, blocks), false);
  }

  /** Gives each of some 4-bit integers a byte. The lower half of a pair comes first. */
  private static Tensor unpack(Blocks pairs, long start, int count, ElementType element) {
    int skipped = (int) (start % 2);
    byte[] packed = new byte[(skipped + count + 1) / 2];
    pairs
        .range(start / 2, packed.length)
        .copyTo(Tensor.wrap(ElementType.U8, ByteBuffer.wrap(packed), packed.length));
    int mask = element == ElementType.I8 ? -1 : 0xF;
    byte[] bytes = new byte[count];
    for (int i = 0; i < count; i++) {
      int at = skipped + i;
      bytes[i] = (byte) (packed[at / 2] << (at % 2 == 0 ? 28 : 24) >> 28 & mask);
    }
    return Tensor.wrap(element, ByteBuffer.wrap(bytes), count);
  }

  private long[] shape() {
    long[] shape = message.integers(DIMS).stream().mapToLong(size -> size).toArray();
    if (shape.length > Tensor.MAX_RANK) {
      throw new UnsupportedException("a rank above " + Tensor.MAX_RANK + " is not supported");
    }
    return shape;
  }

  /** Returns the elements: a view of the file where their form allows, and else a copy. */
  public Tensor load() {
    DataType type = type();
    ElementType element = type.element();
    long[] shape = shape();
    if (type == DataType.STRING) {
      List<String> strings = message.strings(STRING_DATA);
      expect(Tensor.elementCount(shape), strings.size(), "strings", shape);
      return Tensor.of(strings.toArray(String[]::new), shape);
    }
    long byteCount = (long) Tensor.elementCount(shape) * type.bytes();
    Optional<List<FileSpan>> stored = bytes(type, byteCount);
    if (stored.isEmpty()) {
      return fromIntegers(type, shape);
    }
    List<FileSpan> parts = stored.get();
    expect(byteCount, parts.stream().mapToLong(FileSpan::length).sum(), "bytes", shape);
    return parts.size() == 1 && byteCount <= FileSpan.MAX_VIEW
        ? Tensor.wrap(element, parts.get(0).view(), shape)
        : copy(parts, type, shape);
  }

  /** Finds the elements' little-endian bytes, unless they are written as varints. */
  private Optional<List<FileSpan>> bytes(DataType type, long byteCount) {
    if (message.integer(DATA_LOCATION) == 1) {
      Map<String, String> entries = new HashMap<>();
      message
          .messages(EXTERNAL_DATA, entry -> Map.entry(entry.string(1), entry.string(2)))
          .forEach(entry -> entries.put(entry.getKey(), entry.getValue()));
      return Optional.of(List.of(folder.locate(entries, byteCount)));
    }
    if (message.has(RAW_DATA)) {
      return message.bytes(RAW_DATA).map(List::of);
    }
    return switch (type) {
      case FLOAT -> Optional.of(message.fixed(FLOAT_DATA, Float.BYTES));
      case DOUBLE -> Optional.of(message.fixed(DOUBLE_DATA, Double.BYTES));
      default -> Optional.empty();
    };
  }

  private Tensor fromIntegers(DataType type, long[] shape) {
    int field =
        switch (type) {
          case INT64 -> INT64_DATA;
          case UINT32, UINT64 -> UINT64_DATA;
          default -> INT32_DATA;
        };
    long[] count = {0};
    message.forEachInteger(field, value -> count[0]++);
    expect(Tensor.elementCount(shape), count[0], "elements", shape);
    Tensor tensor = allocate(type, shape);
    int[] next = {0};
    message.forEachInteger(
        field,
        value -> {
          if (type.element().isHalf()) {
            tensor.setDouble(next[0]++, Numbers.fromHalf(type.element(), (short) value));
          } else {
            tensor.setLong(next[0]++, value);
          }
        });
    return tensor;
  }

  private static Tensor copy(List<FileSpan> parts, DataType type, long[] shape) {
    Tensor tensor = allocate(type, shape);
    int filled = 0;
    for (FileSpan part : parts) {
      for (long at = 0; at < part.length(); at += CHUNK_BYTES) {
        ByteBuffer bytes = part.part(at, CHUNK_BYTES).view();
        int count = bytes.remaining() / type.bytes();
        Tensor.wrap(type.element(), bytes, count).copyTo(0, tensor, filled, count);
        filled += count;
      }
    }
    return tensor;
  }

  private static Tensor allocate(DataType type, long[] shape) {
    try {
      return Tensor.zeros(type.element(), shape);
    } catch (OutOfMemoryError e) {
      throw new IngotException(
          "%s%s has to be copied, and the heap has no room for it; raise -Xmx"
              .formatted(type, Arrays.toString(shape)),
          e);
    }
  }

  private static void expect(long needed, long found, String unit, long[] shape) {
    if (needed != found) {
      throw new IngotException(
          "the shape %s needs %d %s, but the file has %d"
              .formatted(Arrays.toString(shape), needed, unit, found));
    }
  }
}
