package dev.ingot.executor.feed;

import dev.ingot.tensor.IngotException;
import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.zip.CRC32C;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;

/** A file that is being read once. It counts and checksums the bytes that come from the disk. */
public final class DataFile implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;
  private static final byte[] GZIP = {0x1f, (byte) 0x8b};

  private final Path path;
  private final InputStream disk;
  private final CRC32C checksum = new CRC32C();
  private long bytesRead;
  private InputStream contents = new Counted();

  DataFile(Path path) {
    this.path = path;
    try {
      this.disk = Files.newInputStream(path);
    } catch (IOException e) {
      throw IngotException.reading(path, e);
    }
  }

  /** Reads files through, and returns what {@link Batches#digest} would for them. */
  public static String digest(List<Path> paths) {
    StringJoiner digests = new StringJoiner(" ");
    for (Path path : paths) {
      try (DataFile file = new DataFile(path)) {
        digests.add(file.digest());
      } catch (IOException e) {
        throw IngotException.reading(path, e);
      }
    }
    return digests.toString();
  }

  /** Reads what is left, and returns the length and the CRC-32C of the whole file. */
  String digest() throws IOException {
    byte[] block = new byte[BUFFER_BYTES];
    InputStream rest = new Counted();
    while (rest.read(block) >= 0) {
      // Reading updates the checksum.
    }
    return digest(bytesRead, checksum.getValue());
  }

  /** Formats the digest of a file of this length and CRC-32C. */
  public static String digest(long length, long crc) {
    return length + ":" + Long.toHexString(crc);
  }

  Path path() {
    return path;
  }

  long bytesRead() {
    return bytesRead;
  }

  /** Returns the contents, unpacked if they start as gzip does. */
  InputStream bytes() throws IOException {
    PushbackInputStream in = new PushbackInputStream(contents, GZIP.length);
    byte[] start = in.readNBytes(GZIP.length);
    in.unread(start);
    contents = Arrays.equals(start, GZIP) ? unpacked(in) : in;
    return contents;
  }

  @Override
  public void close() throws IOException {
    try (disk) {
      contents.close();
    }
  }

  /** The JDK's own stream ends without a word where a later member of the file is damaged. */
  @SuppressWarnings("deprecation") // The builder is missing from the library that Spark 4.0 brings.
  private static InputStream unpacked(InputStream in) throws IOException {
    return new GzipCompressorInputStream(
        new BufferedInputStream(in, BUFFER_BYTES), /* decompressConcatenated= */ true);
  }

  /** The bytes of the disk. Closing it leaves the file open, for {@link #digest()}. */
  private final class Counted extends InputStream {
    @Override
    public int read() throws IOException {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
      int count = disk.read(target, offset, length);
      if (count > 0) {
        checksum.update(target, offset, count);
        bytesRead += count;
      }
      return count;
    }
  }
}
