package dev.ingot.codegen.jar;

import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.file.WeightFormat;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes a jar whose bytes depend on nothing but its contents. */
final class JarWriter {
  private static final LocalDateTime TIMESTAMP = LocalDateTime.of(2000, 1, 1, 0, 0);

  private static final int LOCAL_HEADER_BYTES = 30;
  private static final int LOCAL_CRC_FIELD = 14;
  private static final int EXTRA_HEADER_BYTES = 4;

  /** From this size on, an entry's local header has a zip64 field of {@link #ZIP64_BYTES}. */
  private static final long ZIP64_SIZE = 0xFFFFFFFFL;

  private static final int ZIP64_BYTES = 20;

  /** The id under which zip tools know an extra field that only pads. */
  private static final short PADDING_FIELD = (short) 0xD935;

  private final FileChannel channel;
  private final ZipOutputStream zip;

  JarWriter(FileChannel channel, Manifest manifest) throws IOException {
    this.channel = channel;
    this.zip = new ZipOutputStream(AtomicFile.buffered(channel));
    zip.putNextEntry(entry(JarFile.MANIFEST_NAME));
    manifest.write(zip);
    zip.closeEntry();
  }

  long add(String path, byte[] contents) throws IOException {
    return add(path, out -> out.write(contents));
  }

  /** Adds an entry, and returns its CRC-32. */
  long add(String path, AtomicFile.Contents contents) throws IOException {
    ZipEntry entry = entry(path);
    zip.putNextEntry(entry);
    contents.writeTo(zip);
    zip.closeEntry();
    return entry.getCrc();
  }

  /**
   * Adds an entry uncompressed and aligned, so that it can be read in place. Its CRC stands before
   * it, and is filled in afterwards, since making the weights twice would take twice as long.
   *
   * @return the CRC-32 of the checksums that end the weights
   */
  long addWeights(String path, WeightLayout weights) throws IOException {
    ZipEntry entry = entry(path);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(weights.byteCount());
    entry.setCrc(0);
    zip.flush();
    long header = channel.position();
    long start =
        header
            + LOCAL_HEADER_BYTES
            + path.getBytes(StandardCharsets.UTF_8).length
            + (entry.getSize() >= ZIP64_SIZE ? ZIP64_BYTES : 0)
            + EXTRA_HEADER_BYTES;
    int padding = Math.floorMod(-start, WeightFormat.ALIGNMENT);
    ByteBuffer extra =
        ByteBuffer.allocate(EXTRA_HEADER_BYTES + padding).order(ByteOrder.LITTLE_ENDIAN);
    entry.setExtra(extra.putShort(PADDING_FIELD).putShort((short) padding).array());
    zip.putNextEntry(entry);
    CRC32 identity = new CRC32();
    try (CheckedInputStream in = new CheckedInputStream(weights.open(), new CRC32())) {
      copy(in, weights.checksumsOffset());
      new CheckedInputStream(in, identity).transferTo(zip);
      entry.setCrc(in.getChecksum().getValue());
    }
    zip.closeEntry();
    zip.flush();
    ByteBuffer crc = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    channel.write(crc.putInt(0, (int) entry.getCrc()), header + LOCAL_CRC_FIELD);
    return identity.getValue();
  }

  void finish() throws IOException {
    zip.close();
  }

  private void copy(InputStream in, long bytes) throws IOException {
    byte[] block = new byte[WeightFormat.CHECKED_BYTES];
    for (long left = bytes; left > 0; left -= block.length) {
      zip.write(block, 0, in.readNBytes(block, 0, (int) Math.min(left, block.length)));
    }
  }

  private static ZipEntry entry(String path) {
    ZipEntry entry = new ZipEntry(path);
    entry.setTimeLocal(TIMESTAMP);
    return entry;
  }
}
