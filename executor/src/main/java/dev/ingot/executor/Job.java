package dev.ingot.executor;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.FileList;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.score.Scoring;
import dev.ingot.executor.train.Startup;
import dev.ingot.executor.train.Training;
import dev.ingot.executor.work.JobOptions;
import dev.ingot.executor.work.Program;
import dev.ingot.executor.work.Summary;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;

/**
 * A job over data files. Bad input of any kind is an {@link IngotException}.
 *
 * <pre>{@code
 * Job job = Job.parse(Path.of("score.conf"), JobOptions.defaults());
 * Program started = job.runStartup();
 * Program loaded = job.loadInitialModel(started);
 * List<Summary> passes = job.run(loaded);
 * }</pre>
 */
public final class Job {
  private final JobFile file;
  private final JobOptions options;

  private Job(JobFile file, JobOptions options) {
    this.file = file;
    this.options = options;
  }

  /** Reads a job file, its feed file and its file list, and passes on the notices about them. */
  public static Job parse(Path file, JobOptions options) {
    JobFile parsed = JobFile.read(file);
    parsed.notices().forEach(options.listener()::notice);
    return new Job(parsed, options);
  }

  /** Returns what the files say. */
  public JobFile file() {
    return file;
  }

  /** Reads the graph, and gives each parameter the value of its initialiser. */
  public Program runStartup() {
    Program program = Program.read(file.program(), options);
    return file.purpose() instanceof TrainSettings train
        ? Startup.prepare(program, train, options.compile().bindings())
        : program;
  }

  /** Returns a program with the values of {@code init_model_file}, if the job names one. */
  public Program loadInitialModel(Program program) {
    if (file.initialModel().isEmpty()) {
      return program;
    }
    return program.with(
        Checkpoint.read(FileList.existing(file.initialModel().get())), options.listener()::notice);
  }

  /** Takes all the steps after parsing. */
  public List<Summary> run() {
    return run(loadInitialModel(runStartup()));
  }

  /**
   * Runs a program over the data, and returns a summary of each pass. If the thread is interrupted,
   * the job ends with a {@link CancellationException}, and can be resumed.
   */
  public List<Summary> run(Program program) {
    if (file.purpose() instanceof TrainSettings train) {
      return Training.run(file, train, program, options);
    }
    if (options.worker().isPresent()) {
      throw new IngotException("--worker is for training jobs");
    }
    ScoreSettings score = (ScoreSettings) file.purpose();
    if (program.checkpoint().isEmpty() || program.graph().tables().isEmpty()) {
      return List.of(Scoring.run(file, score, program, options));
    }
    try (TableStore rows = TableStore.embedded()) {
      program.checkpoint().get().loadTables(rows, program.graph());
      // Spark's executors get the rows in the jar.
      JobOptions withRows =
          options.sparkMaster().isPresent()
              ? options.withCompile(options.compile().withTables(rows))
              : options.withLoad(options.load().withTables(rows));
      return List.of(Scoring.run(file, score, program, withRows));
    }
  }
}
