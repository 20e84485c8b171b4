package dev.ingot.executor.train;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.BatchSink;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.executor.work.ProgressMeter;
import dev.ingot.executor.work.Reporter;
import dev.ingot.executor.work.Tally;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** This process's passes over its data files, on Hogwild threads. */
final class Epochs {
  private final EpochData data;
  private final List<StepRunner> runners;
  private final BadLines badLines;
  private final Reporter reporter;

  /** This process's files, and how they become batches. */
  record EpochData(
      Feed feed,
      List<Path> files,
      int batchSize,
      OnBadLine onBadLine,
      Optional<Shuffling> shuffling) {
    Batches open(Path file) {
      return Batches.open(feed, file, batchSize, onBadLine);
    }
  }

  /** The result of a pass. */
  record EpochResult(Tally tally, Duration elapsed) {}

  /** Takes a stepper for each thread. */
  Epochs(EpochData data, List<StepRunner> runners, BadLines badLines, Reporter reporter) {
    this.data = data;
    this.runners = runners;
    this.badLines = badLines;
    this.reporter = reporter;
  }

  static String name(int epoch) {
    return "epoch " + epoch;
  }

  EpochResult run(int epoch) {
    List<Path> files =
        data.shuffling()
            .map(shuffling -> shuffling.order(data.files(), epoch))
            .orElse(data.files());
    ProgressMeter meter =
        new ProgressMeter(
            name(epoch), files.stream().mapToLong(data.feed()::bytes).sum(), reporter);
    List<Integer> threads = IntStream.range(0, runners.size()).boxed().toList();
    try (Readers readers = new Readers(files)) {
      List<Tally> tallies =
          JobThreads.map(
              threads.size(),
              threads,
              (thread, cancellation) ->
                  new Share(epoch, thread, cancellation, meter).learnFrom(readers));
      return new EpochResult(tallies.stream().reduce(Tally.NONE, Tally::plus), meter.finish());
    }
  }

  /** One thread's part of an epoch. */
  private final class Share {
    private final int epoch;
    private final int thread;
    private final JobThreads.Cancellation cancellation;
    private final ProgressMeter meter;
    private final StepRunner runner;
    private Tally tally = Tally.NONE;

    Share(int epoch, int thread, JobThreads.Cancellation cancellation, ProgressMeter meter) {
      this.epoch = epoch;
      this.thread = thread;
      this.cancellation = cancellation;
      this.meter = meter;
      this.runner = runners.get(thread);
    }

    Tally learnFrom(Readers readers) {
      runner.exchange().run(steps -> read(readers, shuffled(steps)), this::step);
      return tally;
    }

    private BatchSink shuffled(BatchSink steps) {
      return data.shuffling()
          .map(
              shuffling -> shuffling.window(epoch, thread, runners.size(), data.batchSize(), steps))
          .orElse(steps);
    }

    private void read(Readers readers, BatchSink sink) {
      for (Batches next = readers.take(thread); next != null; next = readers.takeNext()) {
        try (Batches batches = next) {
          for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
            cancellation.check();
            // A window passes on only the examples.
            if (data.shuffling().isPresent()) {
              tally = tally.plus(new Tally(0, badLines.note(batch), 0));
            }
            sink.accept(batch);
          }
        }
      }
      sink.finish();
    }

    private void step(Batch batch) {
      cancellation.check();
      learn(batch);
      meter.add(batch.size(), batch.bytes());
    }

    private void learn(Batch batch) {
      double mean;
      try {
        mean = batch.size() == 0 ? 0 : runner.learn(batch);
      } catch (RefusedValueException refusal) {
        // A step pushes and descends only after it has computed all, so nothing has changed.
        learn(badLines.withoutRefused(batch, runner).orElseThrow(() -> fatal(batch, refusal)));
        return;
      } catch (IngotException failure) {
        throw fatal(batch, failure);
      }
      tally = tally.plus(new Tally(batch.size(), badLines.note(batch), mean * batch.size()));
    }

    private IngotException fatal(Batch batch, IngotException failure) {
      OptionalInt missing = batch.firstWithNan();
      String where =
          data.shuffling().isPresent() || missing.isPresent()
              ? "at a batch with this line" + (missing.isPresent() ? ", which has a NaN" : "")
              : "at the batch that ends on line " + batch.line(batch.size() - 1);
      return new IngotException(
          "%s: in %s, %s: %s"
              .formatted(batch.place(missing.orElse(0)), name(epoch), where, failure.getMessage()),
          failure);
    }
  }

  /**
   * Hands out the files: one to each thread, and then each to whichever is free. It opens a file a
   * turn early, so that no thread waits for the start of its next.
   */
  private final class Readers implements AutoCloseable {
    private final List<Path> files;
    private final Map<Integer, Batches> waiting = new HashMap<>();
    private int opened;
    private int next = runners.size();

    Readers(List<Path> files) {
      this.files = files;
    }

    /** Returns null if there is no such file. */
    synchronized @Nullable Batches take(int index) {
      for (; opened < Math.min(files.size(), index + runners.size() + 1); opened++) {
        waiting.put(opened, data.open(files.get(opened)));
      }
      return waiting.remove(index);
    }

    synchronized @Nullable Batches takeNext() {
      return take(next++);
    }

    @Override
    public synchronized void close() {
      waiting.values().forEach(Batches::close);
    }
  }
}
