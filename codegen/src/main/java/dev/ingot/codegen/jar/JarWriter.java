package dev.ingot.codegen.jar;

import dev.ingot.ir.graph.WeightLayout;
import dev.ingot.tensor.file.AtomicFile;
import dev.ingot.tensor.file.WeightFormat;
import java.io.IOException;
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

  void add(String path, byte[] contents) throws IOException {
    add(path, out -> out.write(contents));
  }

  void add(String path, AtomicFile.Contents contents) throws IOException {
    zip.putNextEntry(entry(path));
    contents.writeTo(zip);
    zip.closeEntry();
  }

  /**
   * Adds an entry uncompressed and aligned, so that it can be read in place. Its CRC stands before
   * it, and is filled in afterwards, since making the weights twice would take twice as long.
   */
  void addWeights(String path, WeightLayout weights) throws IOException {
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
    try (CheckedInputStream in = new CheckedInputStream(weights.open(), new CRC32())) {
      in.transferTo(zip);
      entry.setCrc(in.getChecksum().getValue());
    }
    zip.closeEntry();
    zip.flush();
    ByteBuffer crc = ByteBuffer.allocate(Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    channel.write(crc.putInt(0, (int) entry.getCrc()), header + LOCAL_CRC_FIELD);
  }

  void finish() throws IOException {
    zip.close();
  }

  private static ZipEntry entry(String path) {
    ZipEntry entry = new ZipEntry(path);
    entry.setTimeLocal(TIMESTAMP);
    return entry;
  }
}
