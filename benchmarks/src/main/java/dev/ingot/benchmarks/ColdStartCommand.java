package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Protocol;
import picocli.CommandLine.Command;

@Command(
    name = "cold-start",
    description = "Measures time and peak memory from the launch of a JVM to its first result.")
final class ColdStartCommand extends Comparison {
  @Override
  Protocol.Mode mode() {
    return Protocol.Mode.COLD_START;
  }
}
