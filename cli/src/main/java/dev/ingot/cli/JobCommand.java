package dev.ingot.cli;

import dev.ingot.cli.terminal.ExitStatus;
import dev.ingot.cli.terminal.Subcommand;
import dev.ingot.cli.terminal.TaskMeter;
import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.executor.Job;
import dev.ingot.executor.JobOptions;
import dev.ingot.executor.JobProgram;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IDefaultValueProvider;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "job",
    description =
        "Scores or trains over files. Each job thread computes on one core unless --threads is given.",
    defaultValueProvider = JobCommand.Defaults.class)
final class JobCommand extends Subcommand {
  @Parameters(index = "0", paramLabel = "FILE.conf", description = "The job file.")
  private Path file;

  @Option(
      names = "--spark",
      paramLabel = "MASTER",
      description = "Scores on Spark, such as local[2] or spark://host:7077.")
  private @Nullable String spark;

  @Option(
      names = "--worker",
      paramLabel = "I",
      description = "The number of this process, from 0, among those that train together.")
  private @Nullable Integer worker;

  @Option(
      names = "--overwrite",
      description = "Replaces another job's checkpoints, and files in the way of results.")
  private boolean overwrite;

  @Mixin private CompileFlags compile;
  @Mixin private LoadFlags load;

  @Override
  public Integer call() {
    if (compile.has(CompileFlag.GRADIENT)) {
      throw new IngotException("--gradient is not for jobs; the train block names a job's loss");
    }
    try (JobConsole console = new JobConsole(out(), err(), TaskMeter.errorIsTerminal())) {
      JobOptions options =
          JobOptions.defaults()
              .withCompile(compile.options())
              .withLoad(load.options())
              .withOverwrite(overwrite)
              .withListener(console);
      options = spark == null ? options : options.withSpark(spark);
      Job job = Job.parse(file, worker == null ? options : options.withWorker(worker));
      JobProgram program = job.runStartup();
      program.jar().ifPresent(jar -> compile.openJar(jar, /* sizesInputs= */ false));
      job.run(job.loadInitialModel(program));
    }
    return ExitStatus.SUCCESS;
  }

  /**
   * Job threads and their readers share the cores, where a thread pool's spinning threads would be
   * slow.
   */
  static final class Defaults implements IDefaultValueProvider {
    @Override
    public @Nullable String defaultValue(ArgSpec argument) {
      return argument instanceof OptionSpec option && option.longestName().equals("--threads")
          ? "1"
          : null;
    }
  }
}
