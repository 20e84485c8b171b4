package dev.ingot.runtime.ffi;

import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Loads JNA's own native library, which is the only one that every model needs.
 *
 * <p>It takes a copy that lasts, from the {@link NativesFolder} or the user's cache, through {@link
 * BareJna}. Where there is none, or another class loader has it, JNA's own classes unpack one.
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
        loaded = bareOrPublic();
      } catch (LinkageError thrown) {
        failure =
            "JNA's native library cannot be loaded: "
                + LoadFailures.explain(thrown, TEMPORARY_FOLDER);
        throw new IngotException(failure, thrown);
      }
    }
    return loaded;
  }

  private static Jna bareOrPublic() {
    Optional<Path> unpacked = NativesFolder.find();
    Optional<Path> file;
    if (unpacked.isPresent()) {
      file = Optional.of(NativesFolder.require(unpacked.get(), FILE_NAME));
    } else {
      boolean isTold = System.getProperty(TEMPORARY_FOLDER, System.getProperty(BOOT_PATH)) != null;
      file = isTold ? Optional.empty() : cachedCopy();
    }
    if (file.isEmpty()) {
      return new PublicJna();
    }
    try {
      return (Jna)
          RenamingLoader.copy(BareJna.class, "com.sun.jna.Native")
              .getConstructor(String.class)
              .newInstance(file.get().toString());
    } catch (IOException | ReflectiveOperationException | LinkageError bareFailure) {
      try {
        return new PublicJna();
      } catch (LinkageError publicFailure) {
        // The folder that the user has named is the one to speak of.
        throw unpacked.isPresent() ? new LinkageError(null, bareFailure) : publicFailure;
      }
    }
  }

  /** Returns the library in the user's cache, if that can be written. */
  private static Optional<Path> cachedCopy() {
    try {
      Path cache = userCache();
      if (!cache.isAbsolute()) {
        return Optional.empty();
      }
      byte[] library = bundledLibrary();
      CRC32 checksum = new CRC32();
      checksum.update(library);
      Path folder = cache.resolve("ingot").resolve("jna-" + Long.toHexString(checksum.getValue()));
      Path file = folder.resolve(FILE_NAME);
      if (!Files.exists(file) || !Arrays.equals(Files.readAllBytes(file), library)) {
        NativesFolder.write(file, new ByteArrayInputStream(library));
      }
      return Optional.of(file);
    } catch (IOException | InvalidPathException unusable) {
      return Optional.empty();
    }
  }

  /** The JVM gives a user without a home the relative path "?" for one. */
  private static Path userCache() {
    String named = System.getenv("XDG_CACHE_HOME");
    return named == null || named.isBlank()
        ? Path.of(System.getProperty("user.home"), ".cache")
        : Path.of(named);
  }

  private static byte[] bundledLibrary() throws IOException {
    String resource = Platform.RESOURCE_PREFIX + "/" + FILE_NAME;
    try (InputStream in = Platform.class.getResourceAsStream(resource)) {
      if (in == null) {
        throw new IOException("JNA's jar has no " + resource);
      }
      return in.readAllBytes();
    }
  }
}
