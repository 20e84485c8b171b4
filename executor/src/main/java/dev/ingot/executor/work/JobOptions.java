package dev.ingot.executor.work;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.IngotException;
import java.util.Optional;
import java.util.OptionalInt;

/**
 * What a job is told beside its file. Options are immutable.
 *
 * <pre>{@code
 * JobOptions.defaults().withCompile(CompileOptions.defaults().withTarget("cuda")).withListener(mine)
 * }</pre>
 *
 * @param load how the model is loaded, except that each worker gets a stream
 * @param sparkMaster where a scoring job runs, if not in this process alone
 * @param worker the number of this process, from 0, among those that train together
 */
public record JobOptions(
    CompileOptions compile,
    LoadOptions load,
    JobListener listener,
    Optional<String> sparkMaster,
    OptionalInt worker) {
  /** Returns options for one thread a worker, with reports to {@link JobListener#logger}. */
  public static JobOptions defaults() {
    return new JobOptions(
        CompileOptions.defaults(),
        LoadOptions.defaults().withThreads(1),
        JobListener.logger(),
        Optional.empty(),
        OptionalInt.empty());
  }

  public JobOptions withCompile(CompileOptions options) {
    return new JobOptions(options, load, listener, sparkMaster, worker);
  }

  public JobOptions withLoad(LoadOptions options) {
    return new JobOptions(compile, options, listener, sparkMaster, worker);
  }

  public JobOptions withListener(JobListener replacement) {
    return new JobOptions(compile, load, replacement, sparkMaster, worker);
  }

  /** Scores on Spark, such as {@code local[2]}. It needs {@code ingot-spark} on the class path. */
  public JobOptions withSpark(String master) {
    return new JobOptions(compile, load, listener, Optional.of(master), worker);
  }

  public JobOptions withWorker(int number) {
    if (number < 0) {
      throw new IngotException("workers are numbered from 0, but this is " + number);
    }
    return new JobOptions(compile, load, listener, sparkMaster, OptionalInt.of(number));
  }
}
