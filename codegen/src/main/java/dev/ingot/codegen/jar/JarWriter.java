package dev.ingot.codegen.jar;

import dev.ingot.ir.graph.WeightLayout;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.WeightFormat;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.time.LocalDateTime;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/** Writes a jar whose bytes depend on nothing but its contents. */
final class JarWriter {
  private static final LocalDateTime TIMESTAMP = LocalDateTime.of(2000, 1, 1, 0, 0);

  private static final int LOCAL_HEADER_BYTES = 30;
  private static final int EXTRA_HEADER_BYTES = 4;

  /** From this size on, an entry's local header has a zip64 field of {@link #ZIP64_BYTES}. */
  private static final long ZIP64_SIZE = 0xFFFFFFFFL;

  private static final int ZIP64_BYTES = 20;

  /** The id under which zip tools know an extra field that only pads. */
  private static final short PADDING_FIELD = (short) 0xD935;

  private final Counter counter;
  private final ZipOutputStream zip;

  JarWriter(OutputStream out, Manifest manifest) throws IOException {
    this.counter = new Counter(out);
    this.zip = new ZipOutputStream(counter);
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
   * Adds an entry uncompressed and aligned, so that it can be read in place. It is opened twice.
   */
  void addWeights(String path, WeightLayout weights) throws IOException {
    ZipEntry entry = entry(path);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(weights.byteCount());
    entry.setCrc(weights.checksum());
    long start =
        counter.count
            + LOCAL_HEADER_BYTES
            + path.getBytes(StandardCharsets.UTF_8).length
            + (entry.getSize() >= ZIP64_SIZE ? ZIP64_BYTES : 0)
            + EXTRA_HEADER_BYTES;
    int padding = Math.floorMod(-start, WeightFormat.ALIGNMENT);
    ByteBuffer extra =
        ByteBuffer.allocate(EXTRA_HEADER_BYTES + padding).order(ByteOrder.LITTLE_ENDIAN);
    entry.setExtra(extra.putShort(PADDING_FIELD).putShort((short) padding).array());
    zip.putNextEntry(entry);
    try (InputStream in = weights.open()) {
      in.transferTo(zip);
    }
    zip.closeEntry();
  }

  void finish() throws IOException {
    zip.close();
  }

  private static ZipEntry entry(String path) {
    ZipEntry entry = new ZipEntry(path);
    entry.setTimeLocal(TIMESTAMP);
    return entry;
  }

  private static final class Counter extends FilterOutputStream {
    private long count;

    Counter(OutputStream out) {
      super(out);
    }

    @Override
    public void write(int value) throws IOException {
      out.write(value);
      count++;
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      out.write(bytes, offset, length);
      count += length;
    }
  }
}
