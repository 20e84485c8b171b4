package dev.ingot.executor.score;

import dev.ingot.executor.feed.DataFile;
import dev.ingot.tensor.staging.StagedFile;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.zip.CRC32C;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Deflater;
import java.util.zip.GZIPOutputStream;

/** A staged file of a part, with its digest. One whose name ends in {@code .gz} is gzipped. */
final class ResultFile implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final PartFile part;
  private final Path file;
  private final StagedFile staged;
  private final CRC32C checksum = new CRC32C();
  private final OutputStream out;

  ResultFile(PartFile part, Path file) throws IOException {
    this.part = part;
    this.file = file;
    this.staged = StagedFile.in(part.scratch(), file, part.former(file));
    OutputStream summed =
        new CheckedOutputStream(Channels.newOutputStream(staged.channel()), checksum);
    this.out = file.toString().endsWith(".gz") ? new QuickGzip(summed) : summed;
  }

  /** Returns a stream with no buffer, which the caller does not close. */
  OutputStream out() {
    return out;
  }

  /** Ends the contents and returns their digest, unless a commit would lose another's file. */
  String finish() throws IOException {
    if (out instanceof GZIPOutputStream gzip) {
      gzip.finish();
    }
    // Spark may run a part twice, so the file may also be this job's.
    if (Files.exists(file) && !part.hasWritten(file) && !startsWithFile()) {
      throw OutputFolder.foreign(file);
    }
    return DataFile.digest(staged.channel().size(), checksum.getValue());
  }

  /** Gives the finished contents their name. */
  void commit() throws IOException {
    staged.commit();
    Files.deleteIfExists(part.former(file));
  }

  /** Drops the contents, unless they were committed. */
  @Override
  public void close() throws IOException {
    try (staged) {
      out.close();
    }
  }

  /** Tells whether the file is these contents cut short, so that replacing it loses nothing. */
  private boolean startsWithFile() throws IOException {
    InputStream contents = Channels.newInputStream(staged.channel().position(0));
    try (InputStream old = Files.newInputStream(file)) {
      byte[] block;
      do {
        block = old.readNBytes(BUFFER_BYTES);
      } while (block.length > 0 && Arrays.equals(block, contents.readNBytes(block.length)));
      return block.length == 0;
    }
  }

  private static final class QuickGzip extends GZIPOutputStream {
    QuickGzip(OutputStream out) throws IOException {
      super(out, BUFFER_BYTES);
      def.setLevel(Deflater.BEST_SPEED);
    }
  }
}
