package dev.ingot.cli;

import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.runtime.Cpu;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of the subcommands that show the planned stage: the machine that it is made for. */
final class MachineFlags {
  @Option(
      names = "--cpu",
      paramLabel = "CPU",
      description = "Plans for a fixed processor, one of ${COMPLETION-CANDIDATES}.")
  private @Nullable Cpu cpu;

  @Option(
      names = "--threads",
      paramLabel = "N",
      description =
          "Plans for so many threads. By default, one on a fixed processor, and else all cores.")
  private @Nullable Integer threads;

  boolean areGiven() {
    return cpu != null || threads != null;
  }

  PlanOptions options() {
    PlanOptions options =
        cpu == null ? PlanOptions.defaults() : PlanOptions.defaults().withCpu(cpu);
    return threads == null ? options : options.withThreads(threads);
  }
}
