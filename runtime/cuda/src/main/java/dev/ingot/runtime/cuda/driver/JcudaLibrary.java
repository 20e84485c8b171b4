package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.ffi.LoadFailures;
import dev.ingot.runtime.ffi.NativeBundle;
import dev.ingot.runtime.ffi.NativesFolder;
import dev.ingot.runtime.ffi.OperatingSystem;
import dev.ingot.runtime.ffi.SharedLibrary;
import dev.ingot.tensor.IngotException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import jcuda.JCudaVersion;
import jcuda.LibUtils;
import jcuda.driver.JCudaDriver;

/**
 * Loads JCuda's native library: from the {@link NativesFolder}, the user's cache, or a private
 * temporary folder. Left alone, JCuda would load any file of the right name that lies in the shared
 * temporary folder.
 */
public final class JcudaLibrary implements NativeBundle {
  private static final String TEMPORARY_FOLDER = "java.io.tmpdir";

  private static boolean loaded;

  /** Is for {@link java.util.ServiceLoader}. */
  public JcudaLibrary() {}

  /** Writes nothing on a platform that has no library, so that the others can still be unpacked. */
  @Override
  public List<Path> unpackInto(Path folder) throws IOException {
    return isBundled()
        ? List.of(
            NativesFolder.write(folder.resolve(fileName()), new ByteArrayInputStream(bundled())))
        : List.of();
  }

  /**
   * Loads the library, and with it NVIDIA's driver, unless that has been done.
   *
   * @throws IngotException that says which of the two cannot be loaded
   */
  static synchronized void load() {
    if (loaded) {
      return;
    }
    if (!isBundled()) {
      throw new IngotException(
          "the class path has no %s, and JCuda has binaries only for x86-64 Linux and Windows: add org.jcuda:jcuda-natives, or run on the CPU"
              .formatted(fileName()));
    }
    try {
      loadAnyCopy();
    } catch (LinkageError failure) {
      throw new IngotException(
          hasDriver()
              ? "JCuda's native library cannot be loaded: "
                  + LoadFailures.explain(failure, TEMPORARY_FOLDER)
              : "NVIDIA's driver (%s) cannot be loaded: install it, give this container access to a GPU, or run on the CPU"
                  .formatted(driverName()),
          failure);
    }
    loaded = true;
  }

  private static void loadAnyCopy() {
    Optional<Path> unpacked = NativesFolder.find();
    if (unpacked.isPresent()) {
      loadFrom(NativesFolder.require(unpacked.get(), fileName()));
      return;
    }
    // JNI gives a file to one class loader only, and only the system's has no rivals.
    if (ClassLoader.getSystemClassLoader().equals(LibUtils.class.getClassLoader())) {
      try {
        loadFrom(NativesFolder.cachedCopy("jcuda", fileName(), bundled()));
        return;
      } catch (IOException | InvalidPathException | LinkageError noUsableCache) {
        // A temporary copy may yet serve.
      }
    }
    loadTemporaryCopy();
  }

  private static void loadTemporaryCopy() {
    try {
      Path folder = Files.createTempDirectory("ingot-jcuda").toAbsolutePath();
      Path file = folder.resolve(fileName());
      try {
        loadFrom(Files.write(file, bundled()));
      } finally {
        // A loaded library needs its file no longer, though Windows keeps it.
        file.toFile().delete();
        folder.toFile().delete();
      }
    } catch (IOException unwritable) {
      throw LoadFailures.noTemporaryCopy(unwritable);
    }
  }

  /** JCuda has no setting for its folder. It reads that of temporary files as its class starts. */
  private static void loadFrom(Path file) {
    // A class whose initialiser has failed stays unusable, so the file is tried without it first.
    SharedLibrary.open(file.toString());
    String usual = System.setProperty(TEMPORARY_FOLDER, file.resolveSibling("").toString());
    try {
      MethodHandles.lookup().ensureInitialized(JCudaDriver.class);
    } catch (IllegalAccessException impossible) {
      throw new LinkageError("JCudaDriver is not public", impossible);
    } finally {
      System.setProperty(TEMPORARY_FOLDER, usual);
    }
  }

  private static boolean hasDriver() {
    try {
      SharedLibrary.open(driverName());
      return true;
    } catch (UnsatisfiedLinkError missing) {
      return false;
    }
  }

  private static String driverName() {
    return OperatingSystem.WINDOWS.isCurrent() ? "nvcuda.dll" : "libcuda.so.1";
  }

  private static String fileName() {
    return LibUtils.createLibraryFileName(
        LibUtils.createPlatformLibraryName("JCudaDriver-" + JCudaVersion.get()));
  }

  private static boolean isBundled() {
    return LibUtils.class.getResource("/lib/" + fileName()) != null;
  }

  private static byte[] bundled() throws IOException {
    try (InputStream in = LibUtils.class.getResourceAsStream("/lib/" + fileName())) {
      return in.readAllBytes();
    }
  }
}
