package dev.ingot.executor.feed;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;

/**
 * The batches of one data file, in order. A thread of its own reads ahead while the caller
 * computes, into memory that does not grow with the file. {@link Feed} has an example.
 */
public final class Batches implements AutoCloseable {
  /**
   * Batches are handed over in chunks of about this many values, as each handover wakes a thread.
   */
  private static final int CHUNK_VALUES = 1 << 16;

  private static final int MAX_CHUNK_BATCHES = 1024;

  private final BatchReader reader;
  private final ExecutorService thread = Executors.newSingleThreadExecutor(Batches::newThread);

  /** The chunk that the caller takes batches from, and the one that is being read. */
  private BatchChunk current = new BatchChunk();

  private Future<BatchChunk> ahead;

  private Batches(BatchReader reader) {
    this.reader = reader;
    this.ahead = thread.submit(new BatchChunk()::fill);
  }

  /**
   * Opens an entry of a file list.
   *
   * @param batchSize the size of all batches but the last, and those with very many bad lines
   */
  public static Batches open(Feed feed, Path file, int batchSize, OnBadLine onBadLine) {
    if (batchSize < 1) {
      throw new IngotException("a batch has at least 1 example, but not " + batchSize);
    }
    return new Batches(new BatchReader(feed, file, batchSize, onBadLine));
  }

  /**
   * Returns the next batch, or null after the last. The one before it may not be used any more.
   *
   * @throws IngotException if the file cannot be read, or at a bad line that is not set aside
   * @throws CancellationException if the thread is interrupted
   */
  public @Nullable Batch next() {
    while (current.taken == current.filled) {
      if (current.failure != null) {
        throw current.failure;
      }
      if (current.last) {
        return null;
      }
      BatchChunk spent = current;
      current = await();
      if (!current.last) {
        ahead = thread.submit(spent::fill);
      }
    }
    return current.batches.get(current.taken++);
  }

  /** Returns the lengths and checksums of the files as they were read, after the last batch. */
  public String digest() {
    if (!current.last) {
      throw new IllegalStateException("the file has not been read to its end");
    }
    return reader.digest();
  }

  /** Ends the thread, which first finishes the chunk that it is reading, and closes the file. */
  @Override
  public void close() {
    if (!thread.isShutdown()) {
      thread.execute(reader::close);
      thread.shutdown();
    }
  }

  private BatchChunk await() {
    try {
      return ahead.get();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("interrupted while reading");
    } catch (ExecutionException e) {
      if (e.getCause() instanceof Error error) {
        throw error;
      }
      throw new IllegalStateException("reading failed", e);
    }
  }

  private static Thread newThread(Runnable work) {
    Thread thread = new Thread(work, "ingot-feed");
    thread.setDaemon(true);
    return thread;
  }

  /**
   * Batches that the reading thread hands over together. A failure comes after the batches before
   * it.
   */
  private final class BatchChunk {
    private final List<Batch> batches = new ArrayList<>();
    private int filled;
    private int taken;
    private boolean last;
    private @Nullable IngotException failure;

    BatchChunk fill() {
      filled = 0;
      taken = 0;
      long values = 0;
      try {
        while (!last && values < CHUNK_VALUES && filled < MAX_CHUNK_BATCHES) {
          if (filled == batches.size()) {
            batches.add(reader.newBatch());
          }
          last = !reader.fill(batches.get(filled));
          values += last ? 0 : batches.get(filled++).weight();
        }
      } catch (IngotException e) {
        failure = e;
        last = true;
      }
      shareBytes();
      return this;
    }

    /** A file is read in blocks, so the batch that happens to start one would get all its bytes. */
    private void shareBytes() {
      long left = 0;
      for (int i = 0; i < filled; i++) {
        left += batches.get(i).bytes();
      }
      for (int i = 0; i < filled; i++) {
        long share = left / (filled - i);
        batches.get(i).setBytes(share);
        left -= share;
      }
    }
  }
}
