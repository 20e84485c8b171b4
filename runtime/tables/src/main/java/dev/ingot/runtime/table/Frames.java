package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.zip.CRC32C;

/**
 * The envelope of saved tables: eight letters, a version, then frames. A frame is a length, that
 * many bytes, and the CRC-32C of the bytes of all frames so far, so none is used before it has been
 * checked, and none can be left out.
 */
final class Frames {
  static final int MAX_BYTES = 1 << 26;

  private static final byte[] MAGIC = "INGOTTBL".getBytes(StandardCharsets.US_ASCII);
  private static final int VERSION = 1;

  private Frames() {}

  static ByteBuffer allocate(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Tells that a stream starts as saved tables do, but is not what any Ingot has written. */
  static final class DamagedSaveException extends IngotException {
    private static final long serialVersionUID = 1L;

    private DamagedSaveException(String message) {
      super(message);
    }
  }

  /** Writes frames, and leaves its stream open. */
  static final class FrameWriter {
    private final OutputStream out;
    private final CRC32C checksum = new CRC32C();

    FrameWriter(OutputStream out) throws IOException {
      this.out = out;
      out.write(MAGIC);
      writeInt(VERSION);
    }

    void write(byte[] bytes, int length) throws IOException {
      writeInt(length);
      out.write(bytes, 0, length);
      checksum.update(bytes, 0, length);
      writeInt((int) checksum.getValue());
    }

    /** Writes the empty frame that ends a table, or all of them. */
    void end() throws IOException {
      write(new byte[0], 0);
    }

    private void writeInt(int value) throws IOException {
      out.write(allocate(Integer.BYTES).putInt(value).array());
    }
  }

  /** Reads frames, and no byte beyond the one that it returns. */
  static final class FrameReader {
    private final InputStream in;
    private final String place;
    private final CRC32C checksum = new CRC32C();

    FrameReader(InputStream in, String place) throws IOException {
      this.in = in;
      this.place = place;
      if (!Arrays.equals(in.readNBytes(MAGIC.length), MAGIC)) {
        throw new IngotException(place + ": holds no saved tables");
      }
      int version = readInt();
      if (version != VERSION) {
        throw new IngotException(
            "%s: has table format %d, but this runtime reads format %d"
                .formatted(place, version, VERSION));
      }
    }

    /** Returns the next frame, to read numbers from. */
    ByteBuffer nextNumbers() throws IOException {
      return ByteBuffer.wrap(next()).order(ByteOrder.LITTLE_ENDIAN);
    }

    byte[] next() throws IOException {
      int length = readInt();
      if (length < 0 || length > MAX_BYTES) {
        throw damaged("a frame has the length " + length);
      }
      byte[] frame = read(length);
      checksum.update(frame);
      if (readInt() != (int) checksum.getValue()) {
        throw damaged("a checksum does not match");
      }
      return frame;
    }

    IngotException damaged(String how) {
      return new DamagedSaveException(place + ": is damaged: " + how);
    }

    private int readInt() throws IOException {
      return ByteBuffer.wrap(read(Integer.BYTES)).order(ByteOrder.LITTLE_ENDIAN).getInt();
    }

    private byte[] read(int length) throws IOException {
      byte[] bytes = in.readNBytes(length);
      if (bytes.length < length) {
        throw damaged("it ends too early");
      }
      return bytes;
    }
  }
}
