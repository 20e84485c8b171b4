package dev.ingot.benchmarks;

import dev.ingot.benchmarks.trial.Job;
import picocli.CommandLine.Command;

@Command(
    name = "cold-start",
    description = "Measures time and peak memory from the launch of a JVM to its first result.")
final class ColdStartCommand extends Comparison {
  @Override
  Job.Mode mode() {
    return Job.Mode.COLD_START;
  }
}
