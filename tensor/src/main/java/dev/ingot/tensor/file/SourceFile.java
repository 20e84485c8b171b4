package dev.ingot.tensor.file;

import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A file that a graph reads weights from long after it was imported, as that file was then. A
 * reader verifies it after each read, so that no graph gets the weights of the file's successor.
 *
 * @param version is empty if there was no file to look at, which a read then reports
 */
public record SourceFile(Path path, Optional<Version> version) {
  /** What changes when a file is replaced or written to. Its key is its inode, where it has one. */
  public record Version(@Nullable Object key, long size, FileTime modified) {}

  /** Notes how a file is now. */
  public static SourceFile of(Path path) {
    try {
      BasicFileAttributes now = Files.readAttributes(path, BasicFileAttributes.class);
      return new SourceFile(
          path, Optional.of(new Version(now.fileKey(), now.size(), now.lastModifiedTime())));
    } catch (IOException unreadable) {
      return new SourceFile(path, Optional.empty());
    }
  }

  /** Throws if the file is no longer as it was. */
  public void verify() {
    if (version.isPresent() && !equals(of(path))) {
      throw new IngotException(
          path + ": has changed since the model was read; compile the model again");
    }
  }
}
