package dev.ingot.executor.score;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.LockFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The folder of a job's results, which one job has to itself while it runs. */
final class OutputFolder implements AutoCloseable {
  static final String SET_ASIDE = "_set_aside";
  static final String STATE = ".ingot";
  static final String RECEIPTS = "finished";
  static final String SCRATCH = "partial";

  private final Path folder;
  private final LockFile lock;

  private OutputFolder(Path folder, LockFile lock) {
    this.folder = folder;
    this.lock = lock;
  }

  /** Makes the folder if need be. */
  static OutputFolder lock(Path folder) {
    LockFile lock =
        LockFile.tryTake(folder.resolve(STATE).resolve("lock"))
            .orElseThrow(
                () -> new IngotException(folder + ": another job is writing to this folder"));
    OutputFolder locked = new OutputFolder(folder, lock);
    try {
      Files.createDirectories(locked.scratch());
      locked.emptyScratch();
      return locked;
    } catch (IOException e) {
      lock.close();
      throw IngotException.writing(folder, e);
    }
  }

  Path scratch() {
    return folder.resolve(STATE).resolve(SCRATCH);
  }

  Path setAside() {
    return folder.resolve(SET_ASIDE);
  }

  /** Removes the old results of these parts, so that a job that stops leaves none among the new. */
  void clear(List<Part> parts, Consumer<String> notices) {
    int outdated = 0;
    for (Part part : parts) {
      if (Files.isDirectory(part.output())) {
        throw new IngotException(part.output() + ": cannot be written: it is a folder");
      }
      boolean hadResult = delete(part.output());
      outdated += delete(part.receipt()) && hadResult ? 1 : 0;
      delete(part.setAside());
    }
    if (outdated > 0) {
      notices.accept(
          "%s: results are out of date or damaged, and are made again: %d"
              .formatted(folder, outdated));
    }
  }

  /** Tells of results that an earlier job has left for files that are not among these parts. */
  void noticeOthers(List<Part> parts, Consumer<String> notices) {
    Path receipts = folder.resolve(STATE).resolve(RECEIPTS);
    Set<Path> own = parts.stream().map(Part::output).collect(Collectors.toSet());
    try (Stream<Path> files = Files.walk(Files.createDirectories(receipts))) {
      List<Path> others =
          files
              .map(receipt -> folder.resolve(receipts.relativize(receipt)))
              .filter(result -> !own.contains(result) && Files.isRegularFile(result))
              .sorted()
              .toList();
      if (!others.isEmpty()) {
        notices.accept(
            "%s%s: left by an earlier job, for data that is not in this list"
                .formatted(
                    others.get(0),
                    others.size() > 1 ? " and " + (others.size() - 1) + " more" : ""));
      }
    } catch (IOException e) {
      throw IngotException.writing(receipts, e);
    }
  }

  @Override
  public void close() {
    try {
      emptyScratch();
    } catch (IOException e) {
      // The next job in this folder removes what is left, and another failure may be under way.
    } finally {
      lock.close();
    }
  }

  private void emptyScratch() throws IOException {
    try (Stream<Path> files = Files.list(scratch())) {
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
    }
  }

  private static boolean delete(Path file) {
    try {
      return Files.deleteIfExists(file);
    } catch (IOException e) {
      throw IngotException.writing(file, e);
    }
  }
}
