package dev.ingot.executor.feed;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.tensor.IngotException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.commons.io.IOUtils;

/** Cuts the examples of one entry of a file list into batches, on the caller's thread. */
final class BatchReader implements AutoCloseable {
  /** A batch ends early after this many bad lines, so that a file of them needs no memory. */
  private static final int MAX_SET_ASIDE = 1024;

  private final Path path;
  private final int batchSize;
  private final OnBadLine onBadLine;
  private final List<DataFile> files = new ArrayList<>();
  private final ExampleReader examples;
  private long bytesCounted;

  BatchReader(Feed feed, Path path, int batchSize, OnBadLine onBadLine) {
    this.path = path;
    this.batchSize = batchSize;
    this.onBadLine = onBadLine;
    boolean opened = false;
    try {
      feed.files(path).forEach(file -> files.add(new DataFile(file)));
      this.examples = feed.open(files);
      opened = true;
    } catch (IOException e) {
      throw failure(path, e);
    } finally {
      if (!opened) {
        close();
      }
    }
  }

  Batch newBatch() {
    return new Batch(examples.fields(), path);
  }

  /** Fills a batch anew, and tells whether there was any line left for it. */
  boolean fill(Batch batch) {
    batch.clear();
    List<BadLine> bad = batch.setAside();
    try {
      while (batch.size() < batchSize && bad.size() < MAX_SET_ASIDE && examples.read(batch)) {
        if (onBadLine == OnBadLine.STOP && !bad.isEmpty()) {
          throw bad.get(0).error();
        }
      }
    } catch (IOException e) {
      throw failure(path, e);
    }
    long bytes = 0;
    for (DataFile file : files) {
      bytes += file.bytesRead();
    }
    batch.setBytes(bytes - bytesCounted);
    bytesCounted = bytes;
    return batch.size() > 0 || !bad.isEmpty();
  }

  String digest() {
    StringJoiner digests = new StringJoiner(" ");
    try {
      for (DataFile file : files) {
        digests.add(file.digest());
      }
    } catch (IOException e) {
      throw failure(path, e);
    }
    return digests.toString();
  }

  /** A failure to close a file that was only read loses nothing. */
  @Override
  public void close() {
    files.forEach(IOUtils::closeQuietly);
  }

  static IngotException failure(Path file, IOException cause) {
    return cause instanceof EOFException
        ? new IngotException(file + ": cannot be read: it is cut short", cause)
        : IngotException.reading(file, cause);
  }
}
