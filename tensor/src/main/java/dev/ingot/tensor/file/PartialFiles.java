package dev.ingot.tensor.file;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** Names the files that are being written, and removes those that a dead process has left. */
final class PartialFiles {
  /** Age is the one sign of a dead writer that holds across containers and shared folders. */
  private static final Duration ABANDONED_AFTER = Duration.ofMinutes(10);

  private static final String PREFIX = ".ingot-";
  private static final String SUFFIX = ".partial";

  /** Writing many files into one folder lists it only once. */
  private static final AtomicReference<@Nullable Path> LAST_SWEPT = new AtomicReference<>();

  private PartialFiles() {}

  /** Returns a name that no other writer of {@code file} has. */
  static Path beside(Path file) {
    return file.resolveSibling(PREFIX + UUID.randomUUID() + SUFFIX);
  }

  /** The JVM keeps each such name until it ends, and deletes after all shutdown hooks have run. */
  static void deleteOnExit(Path partial) {
    if (partial.getFileSystem().equals(FileSystems.getDefault())) {
      partial.toFile().deleteOnExit();
    }
  }

  /** Deletes the abandoned files in {@code folder}, as far as it can. */
  static void sweep(Path folder) {
    if (folder.equals(LAST_SWEPT.getAndSet(folder))) {
      return;
    }
    Instant limit = Instant.now().minus(ABANDONED_AFTER);
    try (DirectoryStream<Path> found =
        Files.newDirectoryStream(folder, PREFIX + "?".repeat(36) + SUFFIX)) {
      for (Path partial : found) {
        if (Files.getLastModifiedTime(partial).toInstant().isBefore(limit)) {
          Files.deleteIfExists(partial);
        }
      }
    } catch (IOException | DirectoryIteratorException ignored) {
      // The file is another user's, or has just been finished. Neither hinders this write.
    }
  }
}
