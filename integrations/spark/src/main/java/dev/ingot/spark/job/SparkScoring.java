package dev.ingot.spark.job;

import dev.ingot.executor.score.Cluster;
import dev.ingot.executor.score.FileScorer;
import dev.ingot.executor.score.PartFile;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.spark.shipping.ModelSource;
import dev.ingot.spark.shipping.ShippedModel;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaFutureAction;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.VoidFunction;
import org.apache.spark.util.CollectionAccumulator;

/**
 * A scoring job as a Spark job, with a task for each data file. It keeps to Spark's Java API, which
 * is the same for Scala 2.12 and 2.13.
 */
final class SparkScoring implements Cluster.ClusterSession {
  private static final long POLL_MILLIS = 200;

  private final SparkContext spark;
  private final LoadOptions options;
  private final boolean ownsContext;

  SparkScoring(SparkContext spark, LoadOptions options, boolean ownsContext) {
    this.spark = spark;
    this.options = options;
    this.ownsContext = ownsContext;
  }

  /**
   * What a task reports. Bad input is an outcome, which Spark would otherwise log and try again.
   */
  private sealed interface TaskOutcome extends Serializable {}

  private record Scored(int part, Tally tally, long bytes) implements TaskOutcome {}

  private record Refused(String message) implements TaskOutcome {}

  /** Spark adds a task's outcome to the driver's list once, when the task has succeeded. */
  private record ScoringTask(
      ShippedModel model, FileScorer scorer, CollectionAccumulator<TaskOutcome> outcomes)
      implements VoidFunction<PartFile> {
    @Override
    public void call(PartFile part) {
      TaskContext task = TaskContext.get();
      AtomicLong read = new AtomicLong();
      try {
        Tally tally =
            scorer.score(
                model.forTask(),
                part,
                (examples, bytes) -> {
                  task.killTaskIfInterrupted();
                  read.addAndGet(bytes);
                });
        outcomes.add(new Scored(task.partitionId(), tally, read.get()));
      } catch (IngotException failure) {
        if (mayPass(failure)) {
          throw failure;
        }
        outcomes.add(new Refused(failure.getMessage()));
      }
    }

    /** A read or a write that has failed may succeed later, or on another machine. */
    private static boolean mayPass(IngotException failure) {
      return Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
          .anyMatch(IOException.class::isInstance);
    }
  }

  @Override
  public List<Tally> score(
      Path jar, FileScorer scorer, List<PartFile> parts, FileScorer.Observer observer) {
    ShippedModel model =
        ShippedModel.of(ModelSource.Jar.send(spark, jar), options, options.streams());
    CollectionAccumulator<TaskOutcome> outcomes = spark.collectionAccumulator();
    JavaFutureAction<Void> job =
        JavaSparkContext.fromSparkContext(spark)
            .parallelize(parts.stream().map(PartFile::absolute).toList(), parts.size())
            .foreachAsync(new ScoringTask(model, scorer, outcomes));
    Tally[] tallies = new Tally[parts.size()];
    try {
      for (int seen = 0; seen < tallies.length; ) {
        pause(job);
        List<TaskOutcome> all = outcomes.value();
        for (; seen < all.size(); seen++) {
          if (all.get(seen) instanceof Refused refused) {
            throw new IngotException(refused.message());
          }
          Scored scored = (Scored) all.get(seen);
          tallies[scored.part()] = scored.tally();
          observer.done(scored.tally().examples(), scored.bytes());
        }
      }
    } catch (RuntimeException failure) {
      job.cancel(true);
      throw failure;
    }
    return List.of(tallies);
  }

  @Override
  public void close() {
    if (ownsContext) {
      spark.stop();
    }
  }

  /** Waits a moment or until the job ends, and throws if Spark has given it up. */
  private static void pause(JavaFutureAction<Void> job) {
    try {
      job.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
    } catch (TimeoutException running) {
      // The caller reports what has finished meanwhile.
    } catch (ExecutionException e) {
      throw gaveUp(Objects.requireNonNull(e.getCause()));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the job was interrupted");
    }
  }

  private static IngotException gaveUp(Throwable failure) {
    Throwable cause = failure.getCause() instanceof IngotException own ? own : failure;
    String first = String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
    return new IngotException("Spark has ended the job: " + first, failure);
  }
}
