package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.ingot.runtime.ffi.LoadFailures;
import dev.ingot.runtime.ffi.NativeBundle;
import dev.ingot.runtime.ffi.NativesFolder;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.io.FileUtils;
import org.jetbrains.annotations.ApiStatus;

/**
 * Loads the native library, from the {@link NativesFolder} or from the jar. DJL's own loader may
 * download another, and its {@code HuggingFaceTokenizer} calls a cloud metadata address and a
 * telemetry host, so neither is used.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class NativeLibrary implements NativeBundle {
  private static final String PLATFORM = platform();
  private static final String RESOURCES = "/native/lib/" + PLATFORM + "/cpu/";

  /** Each needs only those before it. */
  private static final List<String> FILES =
      PLATFORM.startsWith("win")
          ? List.of(
              "libwinpthread-1.dll", "libgcc_s_seh-1.dll", "libstdc++-6.dll", "tokenizers.dll")
          : List.of(System.mapLibraryName("tokenizers"));

  private static boolean loaded;

  /** Is for {@link java.util.ServiceLoader}. */
  public NativeLibrary() {}

  static synchronized TokenizersLibrary get() {
    if (!loaded) {
      try {
        load();
      } catch (LinkageError failure) {
        throw new IngotException(
            "the tokenizers' library cannot be loaded: "
                + LoadFailures.explain(failure, "java.io.tmpdir"),
            failure);
      }
      loaded = true;
    }
    return TokenizersLibrary.LIB;
  }

  /** Writes nothing on a platform that has no library, so that the others can still be unpacked. */
  @Override
  public List<Path> unpackInto(Path folder) throws IOException {
    return isBuiltForPlatform() ? unpack(folder) : List.of();
  }

  private static void load() {
    if (!isBuiltForPlatform()) {
      throw new IngotException("the tokenizers' library is not built for " + PLATFORM);
    }
    Optional<Path> unpacked = NativesFolder.find();
    if (unpacked.isEmpty()) {
      loadTemporaryCopy();
      return;
    }
    try {
      FILES.forEach(name -> System.load(NativesFolder.require(unpacked.get(), name).toString()));
    } catch (UnsatisfiedLinkError unusable) {
      if (!LoadFailures.isHeldByAnotherClassLoader(unusable)) {
        throw unusable;
      }
      loadTemporaryCopy();
    }
  }

  private static void loadTemporaryCopy() {
    try {
      Path folder = Files.createTempDirectory("ingot-tokenizers").toAbsolutePath();
      try {
        unpack(folder).forEach(file -> System.load(file.toString()));
      } finally {
        // A loaded library needs its file no longer, though Windows keeps it.
        FileUtils.deleteQuietly(folder.toFile());
      }
    } catch (IOException unwritable) {
      throw LoadFailures.noTemporaryCopy(unwritable);
    }
  }

  private static List<Path> unpack(Path folder) throws IOException {
    List<Path> files = new ArrayList<>();
    for (String name : FILES) {
      try (InputStream in = TokenizersLibrary.class.getResourceAsStream(RESOURCES + name)) {
        files.add(NativesFolder.write(folder.resolve(name), in));
      }
    }
    return files;
  }

  private static boolean isBuiltForPlatform() {
    return FILES.stream()
        .allMatch(name -> TokenizersLibrary.class.getResource(RESOURCES + name) != null);
  }

  /** Returns the name of this system in the jar. */
  private static String platform() {
    String os = System.getProperty("os.name");
    String arch = System.getProperty("os.arch");
    return (os.startsWith("Windows") ? "win" : os.startsWith("Mac") ? "osx" : "linux")
        + "-"
        + (arch.equals("amd64") ? "x86_64" : arch);
  }
}
