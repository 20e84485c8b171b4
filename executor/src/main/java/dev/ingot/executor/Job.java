package dev.ingot.executor;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.conf.FileList;
import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.ScoreSettings;
import dev.ingot.executor.conf.TrainSettings;
import dev.ingot.executor.score.ScoringJob;
import dev.ingot.executor.train.Startup;
import dev.ingot.executor.train.Training;
import dev.ingot.executor.work.JobContext;
import dev.ingot.executor.work.JobGraph;
import dev.ingot.executor.work.OlderLibraries;
import dev.ingot.tensor.IngotException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CancellationException;

/**
 * A job over data files. Bad input of any kind is an {@link IngotException}.
 *
 * <pre>{@code
 * Job job = Job.parse(Path.of("score.conf"), JobOptions.defaults());
 * JobProgram started = job.runStartup();
 * JobProgram loaded = job.loadInitialModel(started);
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
    if (OlderLibraries.comeFirst()) {
      throw new IngotException(
          "older versions of Ingot's libraries hide its own, as those of Spark 3 do: pass --conf spark.driver.userClassPathFirst=true to spark-submit, or put Ingot's jars first on the class path");
    }
    JobFile parsed = JobFile.read(file);
    parsed.notices().forEach(options.listener()::notice);
    return new Job(parsed, options);
  }

  /** Reads the graph, and gives each parameter the value of its initialiser. */
  public JobProgram runStartup() {
    JobGraph read = JobGraph.read(file.program(), options.compile(), options.listener()::notice);
    return new JobProgram(
        file.purpose() instanceof TrainSettings train
            ? Startup.prepare(read, train, options.compile().bindings())
            : read);
  }

  /** Returns a program with the values of {@code init_model_file}, if the job names one. */
  public JobProgram loadInitialModel(JobProgram program) {
    return file.initialModel()
        .map(FileList::existing)
        .map(Checkpoint::read)
        .map(saved -> new JobProgram(program.graph().with(saved, options.listener()::notice)))
        .orElse(program);
  }

  /** Takes all the steps after parsing. */
  public List<Summary> run() {
    return run(loadInitialModel(runStartup()));
  }

  /**
   * Runs a program over the data, and returns a summary of each pass. If the thread is interrupted,
   * the job ends with a {@link CancellationException}, and can be resumed.
   */
  public List<Summary> run(JobProgram program) {
    Reports reports = new Reports(options.listener());
    JobContext context =
        new JobContext(options.compile(), options.load(), reports, options.overwrite());
    if (file.purpose() instanceof TrainSettings train) {
      if (options.spark().isPresent()) {
        throw train.loss().error("Spark only scores; several processes train against servers");
      }
      Training.run(file, train, program.graph(), context, options.worker());
    } else {
      if (options.worker().isPresent()) {
        throw new IngotException("--worker is for training jobs");
      }
      ScoringJob.run(
          file, (ScoreSettings) file.purpose(), program.graph(), context, options.spark());
    }
    return reports.summaries();
  }
}
