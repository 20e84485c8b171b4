package dev.ingot.executor.score;

import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.file.LockFile;
import dev.ingot.tensor.staging.Links;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
  static final String FORMER = "former";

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
      Files.createDirectories(locked.former());
      empty(locked.scratch());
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

  /** Returns the error for a file in the way that no job has written. */
  static IngotException foreign(Path file) {
    return new IngotException(
        file
            + ": is in the way of the results, and no job has written it as it is: move it, choose another score.path, or pass --overwrite");
  }

  /**
   * Removes the old results of these parts, so that a job that stops leaves none among the new.
   *
   * @param overwrite whether files that no job has written go too. Otherwise one of those is an
   *     error, and nothing is removed.
   */
  void clear(List<PartFile> parts, boolean overwrite, Consumer<String> notices) {
    Map<Path, PartFile> going = new LinkedHashMap<>();
    int outdated = 0;
    for (PartFile part : parts) {
      for (Path file : Stream.of(part.output(), part.setAside()).filter(Files::exists).toList()) {
        if (!Files.isRegularFile(file)) {
          throw new IngotException(
              "%s: cannot be written: it is %s"
                  .formatted(file, Files.isDirectory(file) ? "a folder" : "no plain file"));
        }
        if (overwrite || part.hasWritten(file)) {
          going.put(file, part);
        } else if (!(file.equals(part.output()) && mayBeCutShort(part))) {
          throw foreign(file);
        }
      }
      outdated += Files.exists(part.output()) && Files.exists(part.receipt()) ? 1 : 0;
    }
    going.forEach((file, part) -> retire(file, part.former(file)));
    if (outdated > 0) {
      notices.accept(
          "%s: results are out of date or damaged, and are made again: %d"
              .formatted(folder, outdated));
    }
  }

  /** Deletes the old files that no new one has replaced, once all parts are finished. */
  void dropFormer() {
    try {
      empty(former());
    } catch (IOException e) {
      throw IngotException.writing(former(), e);
    }
  }

  /** Tells of results that an earlier job has left for files that are not among these parts. */
  void noticeOthers(List<PartFile> parts, Consumer<String> notices) {
    Path receipts = folder.resolve(STATE).resolve(RECEIPTS);
    Set<Path> own = parts.stream().map(PartFile::output).collect(Collectors.toSet());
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
      empty(scratch());
    } catch (IOException e) {
      // The next job in this folder removes what is left, and another failure may be under way.
    } finally {
      lock.close();
    }
  }

  private Path former() {
    return folder.resolve(STATE).resolve(FORMER);
  }

  /**
   * A result that may only be cut short stays until the new results show whether they start with
   * it.
   */
  private static boolean mayBeCutShort(PartFile part) {
    return Receipt.read(part.receipt())
        .filter(receipt -> part.output().toFile().length() < receipt.resultBytes())
        .isPresent();
  }

  private static void empty(Path own) throws IOException {
    try (Stream<Path> files = Files.list(own)) {
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
    }
  }

  /** A link stays, and leads to the new results. */
  private static void retire(Path file, Path former) {
    try {
      Files.move(Links.follow(file), former, StandardCopyOption.REPLACE_EXISTING);
    } catch (IOException e) {
      throw IngotException.writing(file, e);
    }
  }
}
