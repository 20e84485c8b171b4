package dev.ingot.executor.work;

import java.time.Duration;

/** Adds up what all threads do in one pass, and reports progress a few times a second. */
public final class ProgressMeter {
  private static final long INTERVAL_NANOS = 200_000_000;

  /** Only {@link #finish} says that all is done. */
  private static final double NEARLY_DONE = 0.999;

  private final String pass;
  private final long totalBytes;
  private final Reporter reporter;
  private final long start = System.nanoTime();
  private long lastReport = start;
  private long examples;
  private long bytes;

  /** Starts the clock of a pass over files of {@code totalBytes}. */
  public ProgressMeter(String pass, long totalBytes, Reporter reporter) {
    this.pass = pass;
    this.totalBytes = totalBytes;
    this.reporter = reporter;
  }

  /** Counts work that is done. Any thread may call it. */
  public synchronized void add(long moreExamples, long moreBytes) {
    examples += moreExamples;
    bytes += moreBytes;
    long now = System.nanoTime();
    if (now - lastReport >= INTERVAL_NANOS) {
      lastReport = now;
      double share = Math.min((double) bytes / (double) Math.max(totalBytes, 1), NEARLY_DONE);
      reporter.progress(pass, examples, share, Duration.ofNanos(now - start));
    }
  }

  /** Reports that the pass is done, and returns how long it took. */
  public synchronized Duration finish() {
    Duration elapsed = Duration.ofNanos(System.nanoTime() - start);
    reporter.progress(pass, examples, 1, elapsed);
    return elapsed;
  }
}
