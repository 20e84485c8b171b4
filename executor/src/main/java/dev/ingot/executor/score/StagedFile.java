package dev.ingot.executor.score;

import dev.ingot.executor.feed.DataFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import java.util.UUID;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/**
 * A file that is written out of sight, and gets its name only when it is whole and on the disk. One
 * whose name ends in {@code .gz} is gzipped.
 */
final class StagedFile implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final Path file;
  private final Path partial;
  private final FileChannel channel;
  private final CRC32C checksum = new CRC32C();
  private final OutputStream out;

  /** Starts a file in {@code scratch}, which is on the same file system. */
  StagedFile(Path file, Path scratch) throws IOException {
    this.file = file;
    this.partial = scratch.resolve(UUID.randomUUID().toString());
    this.channel =
        FileChannel.open(partial, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
    OutputStream summed = new CheckedOutputStream(Channels.newOutputStream(channel), checksum);
    this.out = file.toString().endsWith(".gz") ? new QuickGzip(summed) : summed;
  }

  /** Returns a stream with no buffer, which the caller does not close. */
  OutputStream out() {
    return out;
  }

  /** Gives the file its name, and returns its digest. */
  String commit() throws IOException {
    if (out instanceof GZIPOutputStream gzip) {
      gzip.finish();
    }
    channel.force(false);
    String digest = DataFile.digest(channel.size(), checksum.getValue());
    out.close();
    Files.createDirectories(Objects.requireNonNull(file.toAbsolutePath().getParent()));
    Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    return digest;
  }

  /** Drops the file, unless it was committed. */
  @Override
  public void close() throws IOException {
    try (channel) {
      out.close();
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }
}
