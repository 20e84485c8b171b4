package dev.ingot.compiler.onnx.proto;

import dev.ingot.ir.blocks.Blocks;
import dev.ingot.ir.graph.Initializer;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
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
  private static final int INT64_DATA = 7;
  private static final int NAME = 8;
  private static final int RAW_DATA = 9;
  private static final int DOUBLE_DATA = 10;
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

  /** Returns a constant. The elements of a large one are checked to be there, but not read. */
  public Node toConstant() {
    DataType type = type();
    ElementType element = type.element();
    long[] shape = shape();
    long count = Tensor.elementCount(shape);
    long byteCount = count * type.bytes();
    List<FileSpan> parts = count > LARGE ? bytes(type, byteCount).orElse(List.of()) : List.of();
    if (parts.size() != 1 || parts.get(0).length() != byteCount) {
      return Node.constant(load());
    }
    TensorType tensorType = TensorType.of(element, shape);
    Blocks blocks =
        Blocks.inFile(
            tensorType,
            parts.get(0).file().source(),
            parts.get(0).offset(),
            type.bytes(),
            (bytes, sizes) ->
                type.isConverted()
                    ? convert(bytes, type, allocate(type, sizes))
                    : Tensor.wrap(element, bytes, sizes));
    return Node.parameter(tensorType, new Initializer.InFile(this::load, blocks), false);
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
    long byteCount = (long) Tensor.elementCount(shape) * type.bytes();
    Optional<List<FileSpan>> stored = bytes(type, byteCount);
    if (stored.isEmpty()) {
      return fromIntegers(type, shape);
    }
    List<FileSpan> parts = stored.get();
    expect(byteCount, parts.stream().mapToLong(FileSpan::length).sum(), "bytes", shape);
    return parts.size() == 1 && !type.isConverted() && byteCount <= FileSpan.MAX_VIEW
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
    int field = type == DataType.INT64 ? INT64_DATA : INT32_DATA;
    long[] count = {0};
    message.forEachInteger(field, value -> count[0]++);
    expect(Tensor.elementCount(shape), count[0], "elements", shape);
    Tensor tensor = allocate(type, shape);
    int[] next = {0};
    message.forEachInteger(
        field,
        value -> {
          if (type.isConverted()) {
            tensor.setDouble(next[0]++, widen(type, (short) value));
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
        Tensor target = tensor.range(filled, count);
        if (type.isConverted()) {
          convert(bytes, type, target);
        } else {
          Tensor.wrap(type.element(), bytes, count).copyTo(target);
        }
        filled += count;
      }
    }
    return tensor;
  }

  /** Fills {@code target} with floats of another width, and returns it. */
  private static Tensor convert(ByteBuffer bytes, DataType type, Tensor target) {
    for (int i = 0; i < target.elementCount(); i++) {
      target.setDouble(
          i, type == DataType.DOUBLE ? bytes.getDouble() : widen(type, bytes.getShort()));
    }
    return target;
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

  /** Decodes a 16-bit float. */
  private static float widen(DataType type, short bits) {
    if (type == DataType.BFLOAT16) {
      return Float.intBitsToFloat(bits << 16);
    }
    int exponent = (bits >> 10) & 0x1f;
    int fraction = bits & 0x3ff;
    float magnitude =
        switch (exponent) {
          case 0 -> fraction * 0x1p-24f;
          case 0x1f -> fraction == 0 ? Float.POSITIVE_INFINITY : Float.NaN;
          default -> Float.intBitsToFloat(((exponent + 127 - 15) << 23) | (fraction << 13));
        };
    return bits < 0 ? -magnitude : magnitude;
  }

  private static void expect(long needed, long found, String unit, long[] shape) {
    if (needed != found) {
      throw new IngotException(
          "the shape %s needs %d %s, but the file has %d"
              .formatted(Arrays.toString(shape), needed, unit, found));
    }
  }
}
