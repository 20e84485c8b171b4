package dev.ingot.executor.train;

import dev.ingot.executor.conf.JobFile;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.feed.Feed;
import dev.ingot.executor.work.JobListener;
import dev.ingot.executor.work.Meter;
import dev.ingot.executor.work.Workers;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;

/** This process's passes over its data files, on Hogwild threads. */
final class Epochs {
  private final JobFile job;
  private final Feed feed;
  private final List<Path> files;
  private final int batchSize;
  private final List<Stepper> steppers;
  private final Path setAside;
  private final JobListener listener;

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
      JobListener listener) {
    this.job = job;
    this.feed = feed;
    this.files = files;
    this.batchSize = batchSize;
    this.steppers = steppers;
    this.setAside = setAside;
    this.listener = listener;
  }

  Pass run(String name) {
    try {
      Files.deleteIfExists(setAside);
    } catch (IOException e) {
      throw IngotException.writing(setAside, e);
    }
    Meter meter = new Meter(name, files.stream().mapToLong(feed::bytes).sum(), listener);
    List<Tally> tallies =
        Workers.map(steppers.size(), files, (file, turn) -> learn(name, file, turn, meter));
    return new Pass(tallies.stream().reduce(Tally.NONE, Tally::plus), meter.finish());
  }

  private Tally learn(String name, Path file, Workers.Turn turn, Meter meter) {
    Stepper stepper = steppers.get(turn.worker());
    Tally tally = Tally.NONE;
    try (Batches batches = Batches.open(feed, file, batchSize, job.onBadLine())) {
      for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
        turn.check();
        double mean = batch.size() == 0 ? 0 : learn(name, file, stepper, batch);
        if (!batch.setAside().isEmpty()) {
          note(file, batch.setAside());
        }
        tally = tally.plus(new Tally(batch.size(), batch.setAside().size(), mean * batch.size()));
        meter.add(batch.size(), batch.bytes());
      }
    }
    return tally;
  }

  private static double learn(String name, Path file, Stepper stepper, Batch batch) {
    try {
      return stepper.learn(batch);
    } catch (IngotException e) {
      throw new IngotException(
          "%s:%d: in %s, at the batch that ends on line %d: %s"
              .formatted(file, batch.line(0), name, batch.line(batch.size() - 1), e.getMessage()),
          e);
    }
  }

  private synchronized void note(Path file, List<BadLine> lines) {
    try {
      Files.write(
          setAside,
          lines.stream().map(bad -> bad.error(file).getMessage() + "\t" + bad.text()).toList(),
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw IngotException.writing(setAside, e);
    }
  }
}
