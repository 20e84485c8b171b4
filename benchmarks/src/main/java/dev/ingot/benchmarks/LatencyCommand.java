package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Job;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "latency", description = "Times one call again and again, after a warm-up.")
final class LatencyCommand extends Comparison {
  @Mixin private SecondsFlag seconds;

  @Override
  Job.Mode mode() {
    return Job.Mode.LATENCY;
  }

  @Override
  double seconds() {
    return seconds.value();
  }
}
