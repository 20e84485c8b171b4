package dev.ingot.cli;

import dev.ingot.runtime.LoadOptions;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags of every subcommand that runs a model. */
final class LoadFlags {
  @Option(
      names = "--threads",
      paramLabel = "N",
      description = "Threads for each call. By default, all cores.")
  private @Nullable Integer threads;

  @Option(
      names = "--cpu-fallback",
      description = "Runs a GPU model on the CPU if it cannot be loaded onto its GPU.")
  private boolean cpuFallback;

  @Option(
      names = "--gpu",
      paramLabel = "N",
      description = "Runs a GPU model on cuda:N, whichever it was compiled for.")
  private @Nullable Integer gpu;

  boolean areGiven() {
    return threads != null || cpuFallback || gpu != null;
  }

  LoadOptions options() {
    LoadOptions options = LoadOptions.defaults().withCpuFallback(cpuFallback);
    options = gpu == null ? options : options.withGpu(gpu);
    return threads == null ? options : options.withThreads(threads);
  }
}
