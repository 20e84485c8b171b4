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

  LoadOptions options() {
    return threads == null ? LoadOptions.defaults() : LoadOptions.defaults().withThreads(threads);
  }
}
