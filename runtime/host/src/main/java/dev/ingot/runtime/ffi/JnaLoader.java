package dev.ingot.runtime.ffi;

import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Loads JNA's own native library, which is the only one that every model needs.
 *
 * <p>It takes a copy that lasts, from the {@link NativesFolder} or the user's cache, through {@link
 * BareJna}. Where there is none that may run, or another class loader has it, it takes a temporary
 * one. JNA's own classes serve for other versions of JNA, and where its properties are set.
 */
public final class JnaLoader {
  private static final String FILE_NAME =
      System.mapLibraryName("jnidispatch").replace(".dylib", ".jnilib");

  private static final String BOOT_PATH = "jna.boot.library.path";
  private static final String TEMPORARY_FOLDER = "jna.tmpdir";

  private static volatile @Nullable Jna loaded;

  /** A class whose initialiser has failed does not say why a second time. */
  private static @Nullable String failure;

  private JnaLoader() {}

  /**
   * Loads the library, unless that has been done.
   *
   * @throws IngotException if it cannot be unpacked or loaded
   */
  public static Jna load() {
    Jna jna = loaded;
    return jna != null ? jna : loadOnce();
  }

  /** Writes the library into {@code folder}, and returns the file. */
  public static Path unpackInto(Path folder) throws IOException {
    return NativesFolder.write(
        folder.resolve(FILE_NAME), new ByteArrayInputStream(bundledLibrary()));
  }

  private static synchronized Jna loadOnce() {
    if (failure != null) {
      throw new IngotException(failure);
    }
    if (loaded == null) {
      try {
        loaded = loadAnyCopy();
      } catch (LinkageError thrown) {
        failure =
            "JNA's native library cannot be loaded: "
                + LoadFailures.explain(thrown, TEMPORARY_FOLDER);
        throw new IngotException(failure, thrown);
      }
    }
    return loaded;
  }

  private static Jna loadAnyCopy() {
    Optional<Path> unpacked = NativesFolder.find();
    if (unpacked.isPresent()) {
      return loadUnpacked(NativesFolder.require(unpacked.get(), FILE_NAME));
    }
    if (System.getProperty(TEMPORARY_FOLDER, System.getProperty(BOOT_PATH)) != null) {
      return new PublicJna();
    }
    try {
      return loadBare(cachedCopy());
    } catch (IOException | InvalidPathException | LinkageError noUsableCache) {
      return loadTemporaryCopy();
    }
  }

  private static Jna loadUnpacked(Path file) {
    try {
      return loadBare(file);
    } catch (LinkageError unusable) {
      if (!LoadFailures.isHeldByAnotherClassLoader(unusable)) {
        throw unusable;
      }
      return loadTemporaryCopy();
    }
  }

  private static Jna loadTemporaryCopy() {
    if (OperatingSystem.WINDOWS.isCurrent()) {
      // Windows cannot delete a loaded library. JNA's classes delete theirs in a later process.
      return new PublicJna();
    }
    try {
      Path file = Files.createTempFile("ingot-", FILE_NAME);
      try {
        return loadBare(Files.write(file, bundledLibrary()));
      } catch (LinkageError perhapsAnotherVersion) {
        return new PublicJna();
      } finally {
        Files.delete(file);
      }
    } catch (IOException unwritable) {
      throw LoadFailures.noTemporaryCopy(unwritable);
    }
  }

  private static Jna loadBare(Path file) {
    try {
      return (Jna)
          RenamingLoader.copy(BareJna.class, "com.sun.jna.Native")
              .getConstructor(String.class)
              .newInstance(file.toString());
    } catch (IOException | ReflectiveOperationException thrown) {
      throw new LinkageError(null, thrown);
    }
  }

  /** Returns the library in the user's cache, where it is written unless it is there. */
  private static Path cachedCopy() throws IOException {
    return NativesFolder.cachedCopy("jna", FILE_NAME, bundledLibrary());
  }

  private static byte[] bundledLibrary() throws IOException {
    String resource = Platform.RESOURCE_PREFIX + "/" + FILE_NAME;
    try (InputStream in = Platform.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new IngotException("JNA's jar lacks its native library " + resource);
      }
      return in.readAllBytes();
    }
  }
}
