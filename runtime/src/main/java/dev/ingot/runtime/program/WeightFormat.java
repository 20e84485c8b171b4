package dev.ingot.runtime.program;

import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * The format of a model's weights: a header, then each weight as plain little-endian elements in
 * row-major order, at an aligned offset from the start of the file.
 */
public final class WeightFormat {
  /** The offset of every weight is a multiple of this many bytes. */
  public static final int ALIGNMENT = 64;

  public static final int HEADER_BYTES = 64;

  /** The letters INGOTWTS, read as a little-endian number. */
  private static final long MAGIC = 0x535457544f474e49L;

  private static final int VERSION = 1;

  private WeightFormat() {}

  /** Returns the header of a file of {@code totalBytes}, the header included. */
  public static byte[] header(long totalBytes) {
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    return header.putLong(MAGIC).putLong(VERSION).putLong(totalBytes).array();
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
    if (version != VERSION) {
      throw new IngotException(
          "%s: has weights format %d, but this runtime reads format %d"
              .formatted(place, version, VERSION));
    }
    long totalBytes = fields.getLong();
    if (totalBytes < HEADER_BYTES) {
      throw new IngotException(place + ": has a damaged header");
    }
    return totalBytes;
  }
}
