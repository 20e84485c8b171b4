package dev.ingot.executor;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.IngotException;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a job is told beside its file. Options are immutable, and each {@code with} method returns
 * new ones.
 *
 * <pre>{@code
 * JobOptions.defaults().withCompile(CompileOptions.defaults().withTarget("cuda")).withListener(mine)
 * }</pre>
 */
public final class JobOptions {
  private final CompileOptions compile;
  private final LoadOptions load;
  private final JobListener listener;
  private final Optional<String> spark;
  private final OptionalInt worker;
  private final boolean overwrite;

  private JobOptions(
      CompileOptions compile,
      LoadOptions load,
      JobListener listener,
      Optional<String> spark,
      OptionalInt worker,
      boolean overwrite) {
    this.compile = compile;
    this.load = load;
    this.listener = listener;
    this.spark = spark;
    this.worker = worker;
    this.overwrite = overwrite;
  }

  /**
   * Returns options under which each call computes on one thread, and reports go to {@link
   * JobListener#logger}.
   */
  public static JobOptions defaults() {
    return new JobOptions(
        CompileOptions.defaults(),
        LoadOptions.defaults().withThreads(1),
        JobListener.logger(),
        Optional.empty(),
        OptionalInt.empty(),
        /* overwrite= */ false);
  }

  /** Sets how the job's graph is compiled. */
  public JobOptions withCompile(CompileOptions options) {
    return new JobOptions(options, load, listener, spark, worker, overwrite);
  }

  /** Sets how the model is loaded, except that each of the job's threads gets a stream. */
  public JobOptions withLoad(LoadOptions options) {
    return new JobOptions(compile, options, listener, spark, worker, overwrite);
  }

  /** Sets who gets the notices, the progress and the summaries. */
  public JobOptions withListener(JobListener replacement) {
    return new JobOptions(compile, load, replacement, spark, worker, overwrite);
  }

  /** Scores on Spark, such as {@code local[2]}. It needs {@code ingot-spark} on the class path. */
  public JobOptions withSpark(String master) {
    return new JobOptions(compile, load, listener, Optional.of(master), worker, overwrite);
  }

  /** Sets the number of this process, from 0, among those that train together. */
  public JobOptions withWorker(int number) {
    if (number < 0) {
      throw new IngotException("workers are numbered from 0, but this is " + number);
    }
    return new JobOptions(compile, load, listener, spark, OptionalInt.of(number), overwrite);
  }

  /**
   * Lets training replace the checkpoints of another job, and scoring replace files that no job has
   * written. By default either is an error. Work that is still current is resumed all the same.
   */
  public JobOptions withOverwrite(boolean allowed) {
    return new JobOptions(compile, load, listener, spark, worker, allowed);
  }

  CompileOptions compile() {
    return compile;
  }

  LoadOptions load() {
    return load;
  }

  JobListener listener() {
    return listener;
  }

  Optional<String> spark() {
    return spark;
  }

  OptionalInt worker() {
    return worker;
  }

  boolean overwrite() {
    return overwrite;
  }
}
