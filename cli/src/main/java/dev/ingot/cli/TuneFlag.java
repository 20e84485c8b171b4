package dev.ingot.cli;

import dev.ingot.cli.terminal.TaskMeter;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.TuningOptions;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.tensor.Tensor;
import java.io.PrintWriter;
import java.util.Map;
import picocli.CommandLine.Option;

/** The flag of the subcommands that can tune a model. */
final class TuneFlag {
  @Option(
      names = "--tune",
      description =
          "Times the alternatives for each kernel on this machine, and takes the fastest.")
  private boolean given;

  boolean isGiven() {
    return given;
  }

  /** Compiles a model and, if the flag is given, tunes it on these inputs and threads. */
  Compilation compile(
      ModelFile file,
      CompileOptions options,
      Map<String, Tensor> inputs,
      int threads,
      PrintWriter err) {
    if (!given) {
      return ModelArgument.compile(file, options, err);
    }
    try (TaskMeter progress = new TaskMeter("tuning", err, TaskMeter.errorIsTerminal())) {
      TuningOptions tuning =
          TuningOptions.defaults().withThreads(threads).withInputs(inputs).withProgress(progress);
      return ModelArgument.compile(file, options.withTuning(tuning), err);
    }
  }
}
