package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Protocol;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "latency", description = "Times one call again and again, after a warm-up.")
final class LatencyCommand extends Comparison {
  @Mixin private SecondsFlag seconds;

  @Override
  Protocol.Mode mode() {
    return Protocol.Mode.LATENCY;
  }

  @Override
  double seconds() {
    return seconds.value();
  }
}
