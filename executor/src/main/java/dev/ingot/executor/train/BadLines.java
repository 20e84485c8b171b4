package dev.ingot.executor.train;

import dev.ingot.executor.conf.OnBadLine;
import dev.ingot.executor.feed.BadLine;
import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.work.Spreadsheets;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** What training does with bad lines: it stops, or lists those of the last epoch in a file. */
final class BadLines {
  private final OnBadLine policy;
  private final Path list;
  private volatile boolean hasAny;

  BadLines(OnBadLine policy, Path list) {
    this.policy = policy;
    this.list = list;
  }

  Path list() {
    return list;
  }

  /** Tells whether any line has been set aside. */
  boolean hasAny() {
    return hasAny;
  }

  /** Emptying the last list, unlike deleting it, keeps a link to it and its permissions. */
  void beginEpoch() {
    if (Files.exists(list)) {
      AtomicFile.write(list, "");
    }
  }

  /** Deletes a list that has stayed empty. */
  void endEpoch() {
    try {
      if (Files.isRegularFile(list, LinkOption.NOFOLLOW_LINKS) && Files.size(list) == 0) {
        Files.delete(list);
      }
    } catch (IOException e) {
      throw IngotException.writing(list, e);
    }
  }

  /**
   * Sets aside the examples for which the model has refused a batch, or stops at the first. It
   * returns nothing if no single example is to blame.
   */
  Optional<Batch> withoutRefused(Batch batch, StepRunner runner) {
    Batch rest = batch.withoutRefused(runner::forward);
    if (rest.size() == batch.size()) {
      return Optional.empty();
    }
    if (policy == OnBadLine.STOP) {
      throw rest.setAside().get(0).error();
    }
    return Optional.of(rest);
  }

  /** Lists a batch's bad lines, and returns how many there are. Any thread may call it. */
  int note(Batch batch) {
    if (!batch.setAside().isEmpty()) {
      append(batch.setAside().stream().map(BadLines::entry).toList());
    }
    return batch.setAside().size();
  }

  private static String entry(BadLine bad) {
    return Spreadsheets.betweenTabs(bad.error().getMessage())
        + "\t"
        + Spreadsheets.betweenTabs(bad.text());
  }

  private synchronized void append(List<String> entries) {
    hasAny = true;
    try {
      // A worker that does not lead may be on a machine without the folder.
      Path folder = Objects.requireNonNull(list.toAbsolutePath().getParent());
      if (!Files.isDirectory(folder)) {
        Files.createDirectories(folder);
      }
      Files.write(list, entries, StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw IngotException.writing(list, e);
    }
  }
}
