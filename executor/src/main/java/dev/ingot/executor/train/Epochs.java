package dev.ingot.executor.train;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.JobThreads;
import dev.ingot.executor.work.Meter;
import dev.ingot.executor.work.Reporter;
import dev.ingot.executor.work.Tally;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.RefusedValueException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** This process's passes over its data files, on Hogwild threads. */
final class Epochs {
  private final JobFile job;
  private final Feed feed;
  private final List<Path> files;
  private final int batchSize;
  private final List<Stepper> steppers;
  private final Path setAside;
  private final Reporter reporter;

  /** The result of a pass. */
  record Pass(Tally tally, Duration elapsed) {}

  /** Takes a stepper for each thread, and the file that is to list the bad lines. */
  Epochs(
      JobFile job,
      Feed feed,
      List<Path> files,
      int batchSize,
      List<Stepper> steppers,
      Path setAside,
      Reporter reporter) {
    this.job = job;
    this.feed = feed;
    this.files = files;
    this.batchSize = batchSize;
    this.steppers = steppers;
    this.setAside = setAside;
    this.reporter = reporter;
  }

  Pass run(String name) {
    // Emptying the last list, unlike deleting it, keeps a link to it and its permissions.
    if (Files.exists(setAside)) {
      AtomicFile.write(setAside, "");
    }
    Meter meter = new Meter(name, files.stream().mapToLong(feed::bytes).sum(), reporter);
    List<Integer> indices = IntStream.range(0, files.size()).boxed().toList();
    try (Readers readers = new Readers()) {
      List<Tally> tallies =
          JobThreads.map(
              steppers.size(),
              indices,
              (index, turn) -> learn(name, files.get(index), readers.take(index), turn, meter));
      deleteListIfEmpty();
      return new Pass(tallies.stream().reduce(Tally.NONE, Tally::plus), meter.finish());
    }
  }

  private void deleteListIfEmpty() {
    try {
      if (Files.isRegularFile(setAside, LinkOption.NOFOLLOW_LINKS) && Files.size(setAside) == 0) {
        Files.delete(setAside);
      }
    } catch (IOException e) {
      throw IngotException.writing(setAside, e);
    }
  }

  private Tally learn(String name, Path file, Batches opened, JobThreads.Turn turn, Meter meter) {
    Stepper stepper = steppers.get(turn.thread());
    Tally tally = Tally.NONE;
    try (Batches batches = opened) {
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        turn.check();
        tally = tally.plus(learn(name, file, stepper, batch));
        meter.add(batch.size(), batch.bytes());
      }
    }
    return tally;
  }

  private Tally learn(String name, Path file, Stepper stepper, Batch batch) {
    double mean;
    try {
      mean = batch.size() == 0 ? 0 : stepper.learn(batch);
    } catch (RefusedValueException refusal) {
      // A step pushes and descends only after it has computed all, so nothing has changed.
      Batch kept = stepper.withoutRefused(batch);
      if (kept.size() == batch.size()) {
        throw ending(name, file, batch, refusal);
      }
      if (job.onBadLine() == OnBadLine.STOP) {
        throw kept.setAside().get(0).error(file);
      }
      return learn(name, file, stepper, kept);
    } catch (IngotException failure) {
      throw ending(name, file, batch, failure);
    }
    if (!batch.setAside().isEmpty()) {
      note(file, batch.setAside());
    }
    return new Tally(batch.size(), batch.setAside().size(), mean * batch.size());
  }

  private static IngotException ending(
      String name, Path file, Batch batch, IngotException failure) {
    return new IngotException(
        "%s:%d: in %s, at the batch that ends on line %d: %s"
            .formatted(
                file, batch.line(0), name, batch.line(batch.size() - 1), failure.getMessage()),
        failure);
  }

  private synchronized void note(Path file, List<BadLine> lines) {
    try {
      // A worker that does not lead may be on a machine without the folder.
      Path folder = Objects.requireNonNull(setAside.toAbsolutePath().getParent());
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      Files.write(
          setAside,
          lines.stream().map(bad -> bad.error(file).getMessage() + "\t" + bad.text()).toList(),
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw IngotException.writing(setAside, e);
    }
  }

  /** Opens each file a turn early, so that no thread waits for the start of its next. */
  private final class Readers implements AutoCloseable {
    private final Map<Integer, Batches> waiting = new HashMap<>();
    private int opened;

    synchronized Batches take(int index) {
      for (; opened < Math.min(files.size(), index + steppers.size() + 1); opened++) {
        waiting.put(opened, Batches.open(feed, files.get(opened), batchSize, job.onBadLine()));
      }
      return Objects.requireNonNull(waiting.remove(index));
    }

    @Override
    public synchronized void close() {
      waiting.values().forEach(Batches::close);
    }
  }
}
