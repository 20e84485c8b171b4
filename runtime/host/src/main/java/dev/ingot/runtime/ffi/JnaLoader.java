package dev.ingot.runtime.ffi;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.zip.CRC32;
import org.jspecify.annotations.Nullable;

/**
 * Loads JNA's own native library, which is the only one that every model needs.
 *
 * <p>Left to itself, JNA unpacks it to a new temporary file in each process, and seeds a {@code
 * SecureRandom} for that file's name. So JNA is pointed at a copy that lasts: the one in the {@link
 * NativesFolder}, or else one in the user's cache.
 */
public final class JnaLoader {
  private static final String FILE_NAME =
      System.mapLibraryName("jnidispatch").replace(".dylib", ".jnilib");

  private static final String BOOT_PATH = "jna.boot.library.path";
  private static final String TEMPORARY_FOLDER = "jna.tmpdir";

  private static volatile boolean loaded;

  /** A class whose initialiser has failed does not say why a second time. */
  private static @Nullable String failure;

  private JnaLoader() {}

  /**
   * Loads the library, unless that has been done.
   *
   * @throws IngotException if it cannot be unpacked or loaded
   */
  public static void load() {
    if (!loaded) {
      loadOnce();
    }
  }

  /** Writes the library into {@code folder}, and returns the file. */
  public static Path unpackInto(Path folder) throws IOException {
    return NativesFolder.write(
        folder.resolve(FILE_NAME), new ByteArrayInputStream(bundledLibrary()));
  }

  private static synchronized void loadOnce() {
    if (failure == null && !loaded) {
      Map<String, String> settings = settings();
      settings.keySet().removeIf(key -> System.getProperty(key) != null);
      settings.forEach(System::setProperty);
      try {
        Native.getLastError();
        loaded = true;
      } catch (LinkageError thrown) {
        failure =
            "JNA's native library cannot be loaded: "
                + LoadFailures.explain(thrown, TEMPORARY_FOLDER);
        throw new IngotException(failure, thrown);
      } finally {
        settings.keySet().forEach(System::clearProperty);
      }
    }
    if (failure != null) {
      throw new IngotException(failure);
    }
  }

  /** Returns the system properties that JNA should see while it starts. */
  private static Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    Optional<Path> unpacked = NativesFolder.find();
    if (unpacked.isPresent()) {
      settings.put(BOOT_PATH, NativesFolder.require(unpacked.get(), FILE_NAME).toString());
      if (!Files.isWritable(Path.of(System.getProperty("java.io.tmpdir")))) {
        // JNA would look for old temporary files of its own, and log that it cannot.
        settings.put("jna.nounpack", "true");
      }
    } else if (System.getProperty(TEMPORARY_FOLDER) == null) {
      cachedCopy().ifPresent(folder -> settings.put(BOOT_PATH, folder.toString()));
    }
    return settings;
  }

  /** Returns a folder of the user's cache that has the library. Without one, JNA finds a place. */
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
      return Optional.of(folder);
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
