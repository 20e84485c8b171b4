package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Job;
import dev.ingot.tensor.IngotException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(name = "latency", description = "Times one call again and again, after a warm-up.")
final class LatencyCommand extends Comparison {
  @Option(
      names = "--seconds",
      paramLabel = "S",
      description =
          "How long to measure in a round. By default, 2. The warm-up takes half as long.")
  private double seconds = 2;

  @Override
  Job.Mode mode() {
    return Job.Mode.LATENCY;
  }

  @Override
  double seconds() {
    if (!(seconds > 0 && Double.isFinite(seconds))) {
      throw new IngotException("--seconds must be above zero, but is " + seconds);
    }
    return seconds;
  }
}
