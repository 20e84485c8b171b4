package dev.ingot.tensor.staging;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;

/** Resolves symbolic links for a writer, whose file need not exist yet. */
public final class Links {
  /** Linux's own limit. */
  private static final int MAX_LINKS = 40;

  private Links() {}

  /** Returns the file that a chain of links ends at, or else {@code file} itself. */
  public static Path follow(Path file) throws IOException {
    Path target = file;
    for (int links = 0; Files.isSymbolicLink(target); links++) {
      if (links == MAX_LINKS) {
        throw new FileSystemException(file.toString(), null, "its symbolic links form a loop");
      }
      target = target.resolveSibling(Files.readSymbolicLink(target));
    }
    return target;
  }

  /** Returns the folder of {@code file}, which is made if need be, and may be a link. */
  public static Path createFolderOf(Path file) throws IOException {
    Path folder = Objects.requireNonNull(file.toAbsolutePath().getParent());
    // Before JDK 19, createDirectories refuses a link to a folder.
    return Files.isDirectory(folder) ? folder : Files.createDirectories(folder);
  }
}
