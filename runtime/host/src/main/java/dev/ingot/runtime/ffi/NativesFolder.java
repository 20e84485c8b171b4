package dev.ingot.runtime.ffi;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;

/** A folder of native libraries that were unpacked ahead of time. A process only reads it. */
public final class NativesFolder {
  /** The system property that names the folder. */
  public static final String PROPERTY = "ingot.natives";

  /** The environment variable that names it where the property does not. */
  public static final String VARIABLE = "INGOT_NATIVES";

  static final String COMMAND = "`java -cp CLASS_PATH dev.ingot.runtime.Natives FOLDER`";

  private NativesFolder() {}

  /** Returns the folder, if this process was given one. */
  public static Optional<Path> find() {
    String name = System.getProperty(PROPERTY, System.getenv(VARIABLE));
    return name == null || name.isEmpty()
        ? Optional.empty()
        : Optional.of(Path.of(name).toAbsolutePath());
  }

  /**
   * Returns a folder of the user's cache, for libraries that the process has to unpack itself.
   *
   * @throws NoSuchFileException if the user has no home, for which the JVM says "?"
   */
  public static Path inUserCache(String name) throws NoSuchFileException {
    String named = System.getenv("XDG_CACHE_HOME");
    Path cache =
        named == null || named.isBlank()
            ? Path.of(System.getProperty("user.home"), ".cache")
            : Path.of(named);
    if (!cache.isAbsolute()) {
      throw new NoSuchFileException(cache.toString());
    }
    return cache.resolve("ingot").resolve(name);
  }

  /** Returns a library in the user's cache, where it is written unless an equal file is there. */
  public static Path cachedCopy(String bundle, String fileName, byte[] library) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(library);
    Path file = inUserCache(bundle + "-" + Long.toHexString(checksum.getValue())).resolve(fileName);
    return Files.exists(file) && Arrays.equals(Files.readAllBytes(file), library)
        ? file
        : write(file, new ByteArrayInputStream(library));
  }

  /** Writes a library so that no process can see a part of it, and one that has it open runs on. */
  public static Path write(Path file, InputStream library) throws IOException {
    Path partial = file.resolveSibling(file.getFileName() + "." + System.nanoTime() + ".partial");
    Files.createDirectories(file.resolveSibling(""));
    try {
      Files.copy(library, partial);
      return Files.move(partial, file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /**
   * Returns the file of a library in {@code folder}.
   *
   * @throws IngotException if it lacks the library
   */
  public static Path require(Path folder, String library) {
    if (!Files.isReadable(folder.resolve(library))) {
      throw new IngotException(
          "%s, which -D%s or %s names, has no readable %s: fill it with %s"
              .formatted(folder, PROPERTY, VARIABLE, library, COMMAND));
    }
    return folder.resolve(library);
  }
}
