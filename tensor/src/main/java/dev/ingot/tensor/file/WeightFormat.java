package dev.ingot.tensor.file;

import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.OptionalLong;

/**
 * The format of a model's weights: a header, then each weight as plain little-endian elements in
 * row-major order, at an aligned offset from the start of the file, and then maybe checksums.
 */
public final class WeightFormat {
  /** The offset of every weight is a multiple of this many bytes. */
  public static final int ALIGNMENT = 64;

  public static final int HEADER_BYTES = 64;

  /** What follows the header has a CRC-32C for each block of this size, the last one shorter. */
  public static final int CHECKED_BYTES = 1 << 16;

  /** The field of the header that tells where the checksums start. Zero means there are none. */
  private static final int CHECKSUMS_FIELD = 24;

  /** The letters INGOTWTS, read as a little-endian number. */
  private static final long MAGIC = 0x535457544f474e49L;

  private static final int VERSION = 1;

  private WeightFormat() {}

  /** Returns the header of a file of {@code totalBytes}, the header included. */
  public static byte[] header(long totalBytes) {
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return header.putLong(MAGIC).putLong(VERSION).putLong(totalBytes).array();
  }

  /** Returns the header of a file whose weights end at {@code end}, before their checksums. */
  public static byte[] checkedHeader(long end) {
    ByteBuffer header = ByteBuffer.wrap(header(checkedLength(end)));
    return header.order(ByteOrder.LITTLE_ENDIAN).putLong(CHECKSUMS_FIELD, end).array();
  }

  /** Returns the length, with its checksums, of a file whose weights end at {@code end}. */
  public static long checkedLength(long end) {
    return end + (end - HEADER_BYTES + CHECKED_BYTES - 1) / CHECKED_BYTES * Integer.BYTES;
  }

  /**
   * Returns where the checksums start, if {@code header} declares any.
   *
   * @throws IngotException naming {@code place} if the header is damaged
   */
  public static OptionalLong checksumsOffset(byte[] header, String place) {
    long totalBytes = totalBytes(header, place);
    long end = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).getLong(CHECKSUMS_FIELD);
    if (end != 0 && (end < HEADER_BYTES || checkedLength(end) != totalBytes)) {
      throw new IngotException(place + ": has a damaged header");
    }
    return end == 0 ? OptionalLong.empty() : OptionalLong.of(end);
  }

  /**
   * Returns the total length that {@code header} declares.
   *
   * @throws IngotException naming {@code place} if it is no header that this runtime reads
   */
  public static long totalBytes(byte[] header, String place) {
    ByteBuffer fields = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN);
    if (header.length < HEADER_BYTES || fields.getLong() != MAGIC) {
      throw new IngotException(place + ": is no Ingot weights file");
    }
    long version = fields.getLong();
    if (version > VERSION) {
      throw new IngotException(
          "%s: a newer Ingot wrote these weights: their format is %d, and this one reads up to %d"
              .formatted(place, version, VERSION));
    }
    long totalBytes = fields.getLong();
    if (version < 1 || totalBytes < HEADER_BYTES) {
      throw new IngotException(place + ": has a damaged header");
    }
    return totalBytes;
  }

  /** Maps the weight at {@code offset} in a weights file, without reading it. */
  public static Tensor map(Path file, long offset, ElementType type, long... shape) {
    long length = (long) Tensor.elementCount(shape) * type.bytes();
    check(file, offset, length);
    if (length > Integer.MAX_VALUE) {
      throw new IngotException(
          "%s: the weight at offset %d is too large to load whole".formatted(file, offset));
    }
    try (FileChannel channel = FileChannel.open(file)) {
      ByteBuffer bytes = channel.map(FileChannel.MapMode.READ_ONLY, offset, length);
      return Tensor.wrap(type, bytes.order(ByteOrder.LITTLE_ENDIAN), shape);
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }

  /** Checks that {@code file} is a weights file with {@code length} bytes at {@code offset}. */
  public static void check(Path file, long offset, long length) {
    try (FileChannel channel = FileChannel.open(file)) {
      ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES);
      channel.read(header);
      long totalBytes = totalBytes(header.array(), file.toString());
      if (channel.size() != totalBytes) {
        throw new IngotException(
            "%s: has %d bytes, but should have %d".formatted(file, channel.size(), totalBytes));
      }
      long end = checksumsOffset(header.array(), file.toString()).orElse(totalBytes);
      if (offset < HEADER_BYTES || offset > end - length) {
        throw new IngotException(
            "%s: holds no weight of %d bytes at offset %d".formatted(file, length, offset));
      }
    } catch (IOException e) {
      throw IngotException.reading(file, e);
    }
  }
}
