package dev.ingot.tensor;

import dev.ingot.tensor.limit.Limits;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import org.jetbrains.annotations.ApiStatus;

/**
 * Reads and writes whole {@code .npy} files.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class NpyFormat {
  private static final int HEADER_ALIGNMENT = 64;

  private NpyFormat() {}

  /** Reads a file onto the heap. */
  static Tensor read(Path file) {
    if (Files.isDirectory(file)) {
      throw new IngotException(file + ": cannot be read: it is a folder");
    }
    try (FileChannel channel = FileChannel.open(file)) {
      if (channel.size() > Limits.NPY_BYTES) {
        throw new IngotException("it is larger than 2 GB, the limit for a .npy file");
      }
      return parse(channel);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    } catch (IngotException e) {
      throw new IngotException(file + ": " + e.getMessage(), e);
    }
  }

  /**
   * Returns where the elements start, if the file is a sound one that holds this type and shape in
   * little-endian, row-major order. Otherwise {@link #read} converts it, or tells what is wrong.
   */
  public static OptionalLong plainOffset(Path file, ElementType type, long... shape) {
    if (!Files.isRegularFile(file)) {
      return OptionalLong.empty();
    }
    try (FileChannel channel = FileChannel.open(file)) {
      NpyHeader header = NpyHeader.read(Channels.newInputStream(channel));
      boolean plain =
          header.type() == type
              && type != ElementType.STRING
              && header.order().equals(ByteOrder.LITTLE_ENDIAN)
              && !header.fortranOrder()
              && Arrays.equals(header.sizes(), shape)
              && channel.size() - channel.position() == header.byteCount(shape);
      return plain ? OptionalLong.of(channel.position()) : OptionalLong.empty();
    } catch (IOException | IngotException unsound) {
      return OptionalLong.empty();
    }
  }

  /** Writes a file, whole or not at all. */
  static void write(Path file, Tensor tensor) {
    if (tensor.isRagged()) {
      throw new IngotException(file + ": cannot hold " + tensor + ", whose rows vary in length");
    }
    int length = tensor.elementType() == ElementType.STRING ? longest(tensor) : 0;
    String sizes =
        Arrays.stream(tensor.shape()).mapToObj(size -> size + ",").collect(Collectors.joining(" "));
    String fields =
        "{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }"
            .formatted(length > 0 ? "U" + length : NpyHeader.code(tensor.elementType()), sizes);
    int prefix = NpyHeader.MAGIC.length + 4;
    int padding = Math.floorMod(-(prefix + fields.length() + 1), HEADER_ALIGNMENT);
    byte[] text = (fields + " ".repeat(padding) + "\n").getBytes(StandardCharsets.US_ASCII);
    ByteBuffer header = ByteBuffer.allocate(prefix + text.length).order(ByteOrder.LITTLE_ENDIAN);
    header.put(NpyHeader.MAGIC).put((byte) 1).put((byte) 0).putShort((short) text.length).put(text);
    AtomicFile.write(
        file,
        out -> {
          out.write(header.array());
          if (length > 0) {
            for (String element : tensor.toStringArray()) {
              out.write(
                  Arrays.copyOf(
                      element.getBytes(Charset.forName("UTF-32LE")), length * Integer.BYTES));
            }
          } else {
            boolean widens = tensor.elementType() == ElementType.BF16;
            new TensorStream(widens ? tensor.cast(ElementType.F32) : tensor).transferTo(out);
          }
        });
  }

  /** Returns the most code points in any string, and at least 1. */
  private static int longest(Tensor strings) {
    return Arrays.stream(strings.toStringArray())
        .mapToInt(text -> text.codePointCount(0, text.length()))
        .reduce(1, Math::max);
  }

  /**
   * Converts floats from a file to the float type that its reader wants, as NumPy makes {@code
   * float64} unasked and has no {@code bf16}. Any other tensor stays as it is.
   */
  public static Tensor asWanted(Tensor stored, ElementType wanted) {
    return stored.elementType().isFloat() && wanted.isFloat() ? stored.cast(wanted) : stored;
  }

  private static Tensor parse(FileChannel channel) throws IOException {
    NpyHeader header = NpyHeader.read(Channels.newInputStream(channel));
    long needed = header.byteCount(header.sizes());
    long present = channel.size() - channel.position();
    if (present != needed) {
      throw new IngotException(
          "the shape %s needs %d bytes of data, but the file has %d"
              .formatted(header.shape(), needed, present));
    }
    return header.decode(
        channel.map(FileChannel.MapMode.READ_ONLY, channel.position(), needed), header.sizes());
  }
}
