package dev.ingot.spark.job;

import dev.ingot.executor.score.Cluster;
import dev.ingot.executor.score.FileScorer;
import dev.ingot.executor.score.Part;
import dev.ingot.executor.work.Tally;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.spark.shipping.ModelSource;
import dev.ingot.spark.shipping.ShippedModel;
import dev.ingot.tensor.IngotException;
import java.io.Serializable;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.spark.SimpleFutureAction;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Function1;
import scala.jdk.javaapi.CollectionConverters;
import scala.runtime.BoxedUnit;

/** A scoring job as a Spark job, with a task for each data file. */
final class SparkScoring implements Cluster.Session {
  private static final long POLL_MILLIS = 200;

  private final SparkContext spark;
  private final LoadOptions options;
  private final boolean ownsContext;

  SparkScoring(SparkContext spark, LoadOptions options, boolean ownsContext) {
    this.spark = spark;
    this.options = options;
    this.ownsContext = ownsContext;
  }

  /** What a task returns. Bad input is a result, which Spark would otherwise log and try again. */
  private sealed interface Outcome extends Serializable {}

  private record Scored(Tally tally, long bytes) implements Outcome {}

  private record Refused(String message) implements Outcome {}

  private record Arrival(int part, Outcome outcome) {}

  private record Task(ShippedModel model, FileScorer scorer)
      implements Function1<scala.collection.Iterator<Part>, Outcome>, Serializable {
    @Override
    public Outcome apply(scala.collection.Iterator<Part> parts) {
      TaskContext task = TaskContext.get();
      AtomicLong read = new AtomicLong();
      try {
        Tally tally =
            scorer.score(
                model.forTask(),
                parts.next(),
                (examples, bytes) -> {
                  task.killTaskIfInterrupted();
                  read.addAndGet(bytes);
                });
        return new Scored(tally, read.get());
      } catch (IngotException e) {
        return new Refused(e.getMessage());
      }
    }
  }

  @Override
  public List<Tally> score(
      Path jar, FileScorer scorer, List<Part> parts, FileScorer.Observer observer) {
    Task task =
        new Task(
            ShippedModel.of(ModelSource.Jar.send(spark, jar), options, options.streams()), scorer);
    BlockingQueue<Arrival> arrivals = new LinkedBlockingQueue<>();
    SimpleFutureAction<BoxedUnit> job = submit(task, parts, arrivals);
    Tally[] tallies = new Tally[parts.size()];
    try {
      for (int i = 0; i < tallies.length; i++) {
        Arrival arrival = await(job, arrivals);
        if (arrival.outcome() instanceof Refused refused) {
          throw new IngotException(refused.message());
        }
        Scored scored = (Scored) arrival.outcome();
        tallies[arrival.part()] = scored.tally();
        observer.done(scored.tally().examples(), scored.bytes());
      }
    } catch (RuntimeException failure) {
      job.cancel();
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

  private SimpleFutureAction<BoxedUnit> submit(
      Task task, List<Part> parts, BlockingQueue<Arrival> arrivals) {
    List<Part> absolute = parts.stream().map(Part::absolute).toList();
    List<Object> all = IntStream.range(0, parts.size()).<Object>mapToObj(i -> i).toList();
    return spark.submitJob(
        JavaSparkContext.fromSparkContext(spark).parallelize(absolute, parts.size()).rdd(),
        task,
        CollectionConverters.asScala(all).toSeq(),
        (part, outcome) -> {
          arrivals.add(new Arrival((Integer) part, outcome));
          return BoxedUnit.UNIT;
        },
        () -> BoxedUnit.UNIT);
  }

  private static Arrival await(SimpleFutureAction<BoxedUnit> job, BlockingQueue<Arrival> arrivals) {
    try {
      while (true) {
        Arrival arrival = arrivals.poll(POLL_MILLIS, TimeUnit.MILLISECONDS);
        if (arrival != null) {
          return arrival;
        }
        if (job.isCompleted() && job.value().get().isFailure()) {
          Throwable cause = job.value().get().failed().get();
          String first = String.valueOf(cause.getMessage()).lines().findFirst().orElse("");
          throw new IngotException("Spark has ended the job: " + first, cause);
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("the job was interrupted");
    }
  }
}
