package dev.ingot.benchmarks;

import dev.ingot.tensor.IngotException;
import picocli.CommandLine.Option;

/** The flag of the subcommands that repeat one call. */
final class SecondsFlag {
  @Option(
      names = "--seconds",
      paramLabel = "S",
      description =
          "How long to measure in a round. By default, 2. The warm-up takes half as long.")
  private double seconds = 2;

  double value() {
    if (!(seconds > 0 && Double.isFinite(seconds))) {
      throw new IngotException("--seconds must be above zero, but is " + seconds);
    }
    return seconds;
  }
}
