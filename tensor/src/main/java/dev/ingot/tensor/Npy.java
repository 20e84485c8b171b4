package dev.ingot.tensor;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * NumPy's {@code .npy} files. Either byte order and Fortran order are read, and {@code float64}
 * becomes {@code f32}.
 *
 * <pre>{@code
 * Npy.write(Path.of("y.npy"), model.run(Npy.read(Path.of("x.npy"))));
 * }</pre>
 */
public final class Npy {
  private static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};
  private static final int HEADER_ALIGNMENT = 64;
  private static final String FLOAT64 = "f8";
  private static final Pattern DESCR = field("descr", "['\"]([<>|=]?\\w+)['\"]");
  private static final Pattern FORTRAN = field("fortran_order", "(True|False)");
  private static final Pattern SHAPE = field("shape", "\\(([\\d\\s,L]*+)\\)");

  private Npy() {}

  /** Reads a file onto the heap. */
  public static Tensor read(Path file) {
    if (Files.isDirectory(file)) {
      throw new IngotException(file + ": cannot be read: it is a folder");
    }
    try (FileChannel channel = FileChannel.open(file)) {
      if (channel.size() > Limits.NPY_BYTES) {
        throw new IngotException("it is larger than 2 GB, the limit for a .npy file");
      }
      return parse(channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size()));
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    } catch (IngotException e) {
      throw new IngotException(file + ": " + e.getMessage(), e);
    }
  }

  /** Writes a file, whole or not at all. */
  public static void write(Path file, Tensor tensor) {
    if (tensor.isRagged()) {
      throw new IngotException(file + ": cannot hold " + tensor + ", whose rows vary in length");
    }
    String sizes =
        Arrays.stream(tensor.shape()).mapToObj(size -> size + ",").collect(Collectors.joining(" "));
    String fields =
        "{'descr': '<%s', 'fortran_order': False, 'shape': (%s), }"
            .formatted(code(tensor.elementType()), sizes);
    int prefix = MAGIC.length + 4;
    int padding = Math.floorMod(-(prefix + fields.length() + 1), HEADER_ALIGNMENT);
    byte[] text = (fields + " ".repeat(padding) + "\n").getBytes(StandardCharsets.US_ASCII);
    ByteBuffer header = ByteBuffer.allocate(prefix + text.length).order(ByteOrder.LITTLE_ENDIAN);
    header.put(MAGIC).put((byte) 1).put((byte) 0).putShort((short) text.length).put(text);
    AtomicFile.write(
        file,
        out -> {
          out.write(header.array());
          new TensorStream(tensor).transferTo(out);
        });
  }

  private static Tensor parse(ByteBuffer bytes) {
    String header = readHeader(bytes.order(ByteOrder.LITTLE_ENDIAN));
    String descr = find(DESCR, header, "element type");
    String code = descr.replaceFirst("^[<>|=]", "");
    long[] shape = parseShape(find(SHAPE, header, "shape"));
    boolean fortran = find(FORTRAN, header, "fortran_order").equals("True");
    ElementType type = code.equals(FLOAT64) ? ElementType.F32 : typeOf(code);

    long needed = (long) Tensor.elementCount(shape) * (code.equals(FLOAT64) ? 8 : type.bytes());
    if (bytes.remaining() != needed) {
      throw new IngotException(
          "the shape %s needs %d bytes of data, but the file has %d"
              .formatted(Arrays.toString(shape), needed, bytes.remaining()));
    }
    bytes.order(descr.startsWith(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
    Tensor tensor = Tensor.zeros(type, shape);
    if (code.equals(FLOAT64)) {
      DoubleBuffer doubles = bytes.asDoubleBuffer();
      for (int i = 0; i < tensor.elementCount(); i++) {
        tensor.setDouble(i, doubles.get(i));
      }
    } else {
      Tensor.wrap(type, bytes, shape).copyTo(tensor);
    }
    return fortran ? fromColumnMajor(tensor) : tensor;
  }

  private static String readHeader(ByteBuffer bytes) {
    if (bytes.limit() < MAGIC.length + 6
        || !bytes.slice(0, MAGIC.length).equals(ByteBuffer.wrap(MAGIC))) {
      throw new IngotException("this is no .npy file: it does not start with NumPy's signature");
    }
    int version = bytes.get(MAGIC.length);
    if (version < 1 || version > 3) {
      throw new IngotException("version " + version + " of the .npy format is not supported");
    }
    bytes.position(MAGIC.length + 2);
    int length = version == 1 ? Short.toUnsignedInt(bytes.getShort()) : bytes.getInt();
    if (length < 0 || length > bytes.remaining()) {
      throw new IngotException("the file ends inside its header");
    }
    if (length > Limits.NPY_HEADER_BYTES) {
      throw new IngotException("a header may have at most " + Limits.NPY_HEADER_BYTES + " bytes");
    }
    byte[] text = new byte[length];
    bytes.get(text);
    return new String(text, StandardCharsets.UTF_8);
  }

  private static Pattern field(String key, String value) {
    return Pattern.compile("['\"]" + key + "['\"]\\s*:\\s*" + value);
  }

  private static String find(Pattern field, String header, String what) {
    Matcher matcher = field.matcher(header);
    if (!matcher.find()) {
      throw new IngotException("the header gives no plain " + what);
    }
    return matcher.group(1);
  }

  private static long[] parseShape(String sizes) {
    try {
      return Pattern.compile("\\d+")
          .matcher(sizes)
          .results()
          .mapToLong(size -> Long.parseLong(size.group()))
          .toArray();
    } catch (NumberFormatException e) {
      throw new IngotException("the shape (" + sizes + ") is too large", e);
    }
  }

  private static ElementType typeOf(String code) {
    for (ElementType type : ElementType.values()) {
      if (code(type).equals(code)) {
        return type;
      }
    }
    throw new IngotException(
        "the element type '%s' is not supported; save as float32, float64, int64, int32, int8, uint8, uint64 or bool"
            .formatted(code));
  }

  private static String code(ElementType type) {
    return switch (type) {
      case F32 -> "f4";
      case I64 -> "i8";
      case I32 -> "i4";
      case I8 -> "i1";
      case U8 -> "u1";
      case BOOL -> "b1";
      case U64 -> "u8";
    };
  }

  private static Tensor fromColumnMajor(Tensor stored) {
    long[] shape = stored.shape();
    Tensor result = Tensor.zeros(stored.elementType(), shape);
    for (int from = 0; from < stored.elementCount(); from++) {
      long rest = from;
      long to = 0;
      for (long size : shape) {
        to = to * size + rest % size;
        rest /= size;
      }
      if (stored.elementType() == ElementType.F32) {
        result.setDouble((int) to, stored.getDouble(from));
      } else {
        result.setLong((int) to, stored.getLong(from));
      }
    }
    return result;
  }
}
