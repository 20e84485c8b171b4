package dev.ingot.runtime.tuning;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The nanoseconds that a plan or a kernel took in each round of a benchmark. A machine's speed
 * drifts, so only times of the same round are compared.
 */
final class RoundTimes {
  private final long[] nanos;

  private RoundTimes(long[] nanos) {
    this.nanos = nanos;
  }

  /** Sums the times of some steps, in each of the {@code rounds}. */
  static RoundTimes of(List<long[]> rounds, List<Integer> steps) {
    return new RoundTimes(
        rounds.stream()
            .mapToLong(round -> steps.stream().mapToLong(step -> round[step]).sum())
            .toArray());
  }

  /** Sums the times of all parts. */
  static RoundTimes of(List<long[]> rounds) {
    return new RoundTimes(rounds.stream().mapToLong(round -> Arrays.stream(round).sum()).toArray());
  }

  long median() {
    return Arrays.stream(nanos).sorted().toArray()[nanos.length / 2];
  }

  /** Returns how many times as fast as {@code rival} this was in the median round. */
  double speedup(RoundTimes rival) {
    return speedups(rival)[nanos.length / 2];
  }

  /** Tells whether the speedup reaches {@code margin}, and this won three rounds in four. */
  boolean clearlyBeats(RoundTimes rival, double margin) {
    return speedup(rival) >= margin && speedups(rival)[nanos.length / 4] > 1;
  }

  private double[] speedups(RoundTimes rival) {
    return IntStream.range(0, nanos.length)
        .mapToDouble(i -> (double) Math.max(rival.nanos[i], 1) / (double) Math.max(nanos[i], 1))
        .sorted()
        .toArray();
  }
}
