package dev.ingot.tensor;

import dev.ingot.tensor.limit.Limits;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jetbrains.annotations.ApiStatus;

/**
 * The start of a {@code .npy} file, with the means to read the elements that follow it in parts. An
 * error does not name the file.
 *
 * @param code NumPy's name for the stored elements, such as {@code f4} or {@code U12}
 * @hidden
 */
@ApiStatus.Internal
public record NpyHeader(
    ElementType type, String code, ByteOrder order, boolean fortranOrder, List<Long> shape) {
  static final byte[] MAGIC = {(byte) 0x93, 'N', 'U', 'M', 'P', 'Y'};

  /** Strings of a fixed length: {@code U} in UTF-32, and {@code S} in bytes. */
  private static final Pattern TEXT = Pattern.compile("[US]\\d{1,6}");

  private static final Pattern DESCR = field("descr", "['\"]([<>|=]?\\w+)['\"]");
  private static final Pattern FORTRAN = field("fortran_order", "(True|False)");
  private static final Pattern SHAPE = field("shape", "\\(([\\d\\s,L]*+)\\)");

  public NpyHeader {
    shape = List.copyOf(shape);
  }

  /** Reads a header, and leaves the stream at the first element. */
  public static NpyHeader read(InputStream in) throws IOException {
    String text = readText(in);
    String descr = find(DESCR, text, "element type");
    String code = descr.replaceFirst("^[<>|=]", "");
    List<Long> shape = parseShape(find(SHAPE, text, "shape"));
    boolean fortran = find(FORTRAN, text, "fortran_order").equals("True");
    return new NpyHeader(
        typeOf(code),
        code,
        descr.startsWith(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
        fortran,
        shape);
  }

  /**
   * Reads the next rows along the first axis. In Fortran order, that must be all of them.
   *
   * @throws EOFException if the stream ends before them
   */
  public Tensor readRows(InputStream in, long rows) throws IOException {
    long[] sizes = sizes();
    sizes[0] = rows;
    long count = byteCount(sizes);
    if (count > Limits.ELEMENTS) {
      throw new IngotException(
          "more than 2 GB would have to be read at once"
              + (fortranOrder ? "; save it in C order" : ""));
    }
    byte[] bytes = in.readNBytes((int) count);
    if (bytes.length < count) {
      throw new EOFException();
    }
    return decode(ByteBuffer.wrap(bytes), sizes);
  }

  long[] sizes() {
    return shape.stream().mapToLong(Long::longValue).toArray();
  }

  long byteCount(long[] sizes) {
    return (long) Tensor.elementCount(sizes) * width();
  }

  private int width() {
    return type != ElementType.STRING
        ? type.bytes()
        : Integer.parseInt(code.substring(1)) * (code.startsWith("U") ? Integer.BYTES : 1);
  }

  /** Copies stored elements onto the heap, in row-major order. */
  Tensor decode(ByteBuffer bytes, long[] sizes) {
    bytes.order(order);
    Tensor tensor = Tensor.zeros(type, sizes);
    if (type == ElementType.STRING) {
      byte[] stored = new byte[width()];
      for (int i = 0; i < tensor.elementCount(); i++) {
        bytes.get(stored);
        tensor.setString(i, text(stored));
      }
    } else {
      Tensor.wrap(type, bytes, sizes).copyTo(tensor);
    }
    return fortranOrder ? fromColumnMajor(tensor) : tensor;
  }

  /** Decodes one string, which NumPy pads with zeros. */
  private String text(byte[] stored) {
    String utf32 = order.equals(ByteOrder.BIG_ENDIAN) ? "UTF-32BE" : "UTF-32LE";
    String padded =
        new String(stored, code.startsWith("U") ? Charset.forName(utf32) : StandardCharsets.UTF_8);
    int end = padded.length();
    while (end > 0 && padded.charAt(end - 1) == 0) {
      end--;
    }
    return padded.substring(0, end);
  }

  private static String readText(InputStream in) throws IOException {
    byte[] start = in.readNBytes(MAGIC.length + 2);
    if (start.length < MAGIC.length + 2 || Arrays.mismatch(start, MAGIC) < MAGIC.length) {
      throw new IngotException("this is no .npy file: it does not start with NumPy's signature");
    }
    int version = start[MAGIC.length];
    if (version < 1 || version > 3) {
      throw new IngotException("version " + version + " of the .npy format is not supported");
    }
    byte[] digits = Arrays.copyOf(readPart(in, version == 1 ? 2 : 4), Long.BYTES);
    long length = ByteBuffer.wrap(digits).order(ByteOrder.LITTLE_ENDIAN).getLong();
    byte[] text = readPart(in, (int) Math.min(length, Limits.NPY_HEADER_BYTES + 1));
    if (length > Limits.NPY_HEADER_BYTES) {
      throw new IngotException("a header may have at most " + Limits.NPY_HEADER_BYTES + " bytes");
    }
    return new String(text, StandardCharsets.UTF_8);
  }

  private static byte[] readPart(InputStream in, int length) throws IOException {
    byte[] part = in.readNBytes(length);
    if (part.length < length) {
      throw new IngotException("the file ends inside its header");
    }
    return part;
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

  private static List<Long> parseShape(String sizes) {
    try {
      return Pattern.compile("\\d+")
          .matcher(sizes)
          .results()
          .map(size -> Long.parseLong(size.group()))
          .toList();
    } catch (NumberFormatException e) {
      throw new IngotException("the shape (" + sizes + ") is too large", e);
    }
  }

  private static ElementType typeOf(String code) {
    if (TEXT.matcher(code).matches()) {
      return ElementType.STRING;
    }
    for (ElementType type : ElementType.values()) {
      if (code(type).equals(code)) {
        return type;
      }
    }
    throw new IngotException(
        "the element type '%s' is not supported; save as floats or integers of up to 64 bits, as bool, or with astype(str)"
            .formatted(code));
  }

  /** NumPy has no {@code bf16}, so that is written as the {@code f32} of the same value. */
  static String code(ElementType type) {
    return switch (type) {
      case F32, BF16 -> "f4";
      case F64 -> "f8";
      case F16 -> "f2";
      case I16 -> "i2";
      case U16 -> "u2";
      case U32 -> "u4";
      case STRING -> "U1";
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
      stored.copyTo(from, result, (int) to, 1);
    }
    return result;
  }
}
