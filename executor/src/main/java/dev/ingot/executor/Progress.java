package dev.ingot.executor;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;

/** How far a pass over the data has come. */
public final class Progress {
  private final String pass;
  private final long examples;
  private final double share;
  private final Duration elapsed;

  /** Makes a report as a job does, such as for the test of a listener. */
  public Progress(String pass, long examples, double share, Duration elapsed) {
    this.pass = pass;
    this.examples = examples;
    this.share = share;
    this.elapsed = elapsed;
  }

  /** Returns the name of the pass, such as {@code scoring} or {@code epoch 2}. */
  public String pass() {
    return pass;
  }

  /** Returns how many examples are done. */
  public long examples() {
    return examples;
  }

  /** Returns how much of the files' bytes is done, from 0 to 1. */
  public double share() {
    return share;
  }

  /** Returns the time since the pass began. */
  public Duration elapsed() {
    return elapsed;
  }

  /** Returns the mean rate since the pass began. */
  public double examplesPerSecond() {
    return examples * 1e9 / (double) Math.max(elapsed.toNanos(), 1);
  }

  /** Estimates the time that is left, once something is done. */
  public Optional<Duration> timeLeft() {
    return share > 0
        ? Optional.of(Duration.ofMillis((long) ((double) elapsed.toMillis() * (1 - share) / share)))
        : Optional.empty();
  }

  /** Prints as {@code scoring: 42%, 420,000 examples, 610,000/s, 0:00:01 left}. */
  @Override
  public String toString() {
    return String.format(
        Locale.ROOT,
        "%s: %d%%, %,d examples, %,.0f/s%s",
        pass,
        (int) (share * 100),
        examples,
        examplesPerSecond(),
        timeLeft().map(Progress::clock).orElse(""));
  }

  private static String clock(Duration left) {
    Duration up = left.plusMillis(999);
    return String.format(
        Locale.ROOT, ", %d:%02d:%02d left", up.toHours(), up.toMinutesPart(), up.toSecondsPart());
  }
}
