package dev.ingot.runtime.weights;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Optional;

/** Finds where an entry's bytes lie in a zip file, which {@code java.util.zip} does not tell. */
final class ZipDirectory {
  private static final int END_SIGNATURE = 0x06054b50;
  private static final int END_BYTES = 22;
  private static final int LOCATOR_SIGNATURE = 0x07064b50;
  private static final int LOCATOR_BYTES = 20;
  private static final int END64_BYTES = 56;
  private static final int ENTRY_SIGNATURE = 0x02014b50;
  private static final int ENTRY_BYTES = 46;
  private static final int LOCAL_SIGNATURE = 0x04034b50;
  private static final int LOCAL_BYTES = 30;
  private static final int MAX_COMMENT_BYTES = 0xffff;
  private static final int ZIP64_EXTRA = 1;
  private static final int STORED = 0;

  /** Stands in a 32-bit field whose value is in the Zip64 extra field. */
  private static final long OVERFLOWED = 0xffffffffL;

  private ZipDirectory() {}

  /** Returns the entry's bytes, or nothing if it is compressed or the archive is an odd one. */
  static Optional<FileRange> storedEntry(FileRange zip, String name) throws IOException {
    ByteBuffer wanted = ByteBuffer.wrap(name.getBytes(StandardCharsets.UTF_8));
    ByteBuffer directory = directory(zip);
    int at = 0;
    while (at + ENTRY_BYTES <= directory.limit() && directory.getInt(at) == ENTRY_SIGNATURE) {
      int nameBytes = directory.getChar(at + 28);
      int entryBytes =
          ENTRY_BYTES + nameBytes + directory.getChar(at + 30) + directory.getChar(at + 32);
      if (at + entryBytes <= directory.limit()
          && directory.slice(at + ENTRY_BYTES, nameBytes).equals(wanted)) {
        return data(zip, directory.slice(at, entryBytes).order(ByteOrder.LITTLE_ENDIAN));
      }
      at += entryBytes;
    }
    return Optional.empty();
  }

  /** Reads the central directory, or nothing if none is found. */
  private static ByteBuffer directory(FileRange zip) throws IOException {
    int tailBytes = (int) Math.min(zip.length(), LOCATOR_BYTES + END_BYTES + MAX_COMMENT_BYTES);
    ByteBuffer tail = zip.read(zip.length() - tailBytes, tailBytes);
    int end = tailBytes - END_BYTES;
    while (end >= 0 && tail.getInt(end) != END_SIGNATURE) {
      end--;
    }
    if (end < 0) {
      return ByteBuffer.allocate(0);
    }
    long length = Integer.toUnsignedLong(tail.getInt(end + 12));
    long start = Integer.toUnsignedLong(tail.getInt(end + 16));
    if (end >= LOCATOR_BYTES && tail.getInt(end - LOCATOR_BYTES) == LOCATOR_SIGNATURE) {
      ByteBuffer end64 = zip.read(tail.getLong(end - LOCATOR_BYTES + 8), END64_BYTES);
      length = end64.getLong(40);
      start = end64.getLong(48);
    }
    boolean inside =
        start >= 0 && length >= 0 && length <= Math.min(Integer.MAX_VALUE, zip.length() - start);
    return inside ? zip.read(start, (int) length) : ByteBuffer.allocate(0);
  }

  private static Optional<FileRange> data(FileRange zip, ByteBuffer entry) throws IOException {
    if (entry.getChar(10) != STORED) {
      return Optional.empty();
    }
    // The size, the compressed size and the local header's offset, in the order that Zip64 has.
    long[] fields = {entry.getInt(24), entry.getInt(20), entry.getInt(42)};
    Arrays.setAll(fields, i -> Integer.toUnsignedLong((int) fields[i]));
    int extras = ENTRY_BYTES + entry.getChar(28);
    for (int at = extras; at + 4 <= extras + entry.getChar(30); at += 4 + entry.getChar(at + 2)) {
      if (entry.getChar(at) == ZIP64_EXTRA) {
        entry.position(at + 4);
        Arrays.setAll(fields, i -> fields[i] == OVERFLOWED ? entry.getLong() : fields[i]);
      }
    }
    ByteBuffer local = zip.read(fields[2], LOCAL_BYTES);
    long start = fields[2] + LOCAL_BYTES + local.getChar(26) + local.getChar(28);
    return local.getInt(0) == LOCAL_SIGNATURE
        ? Optional.of(new FileRange(zip.file(), start, fields[0]))
        : Optional.empty();
  }
}
