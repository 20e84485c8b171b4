package dev.ingot.executor.train;

import dev.ingot.executor.feed.BatchSink;
import dev.ingot.executor.feed.ShuffleWindow;
import dev.ingot.executor.work.Fingerprint;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.Random;

/**
 * The order of a worker's examples. It depends on the seed and the epoch but on no earlier epoch,
 * so a job that resumes has that of an unbroken one.
 *
 * @param rows those in a thread's window, unless their memory decides that
 */
record Shuffling(long seed, int worker, OptionalInt rows) {
  private static final long WINDOW_VALUES = 1 << 22;

  /** Beyond so many threads, they share the memory of that many windows. */
  private static final int FULL_WINDOWS = 8;

  List<Path> order(List<Path> files, int epoch) {
    List<Path> shuffled = new ArrayList<>(files);
    Collections.shuffle(shuffled, random(epoch, -1));
    return shuffled;
  }

  /** Returns the window of one thread among {@code threads}. */
  BatchSink window(int epoch, int thread, int threads, int batchSize, BatchSink next) {
    long share = WINDOW_VALUES * FULL_WINDOWS / Math.max(threads, FULL_WINDOWS);
    var capacity =
        new ShuffleWindow.WindowLimit(
            rows.orElse(Integer.MAX_VALUE), rows.isPresent() ? Long.MAX_VALUE : share);
    return new ShuffleWindow(capacity, batchSize, random(epoch, thread), next);
  }

  /** Neighbouring seeds give a {@link Random} much the same first numbers, so they are hashed. */
  private Random random(int epoch, int thread) {
    String digest = Fingerprint.of(seed + " " + worker + " " + epoch + " " + thread);
    return new Random(HexFormat.fromHexDigitsToLong(digest, 0, 2 * Long.BYTES));
  }
}
