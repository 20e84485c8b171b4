package dev.ingot.tokenizer;

import ai.djl.huggingface.tokenizers.jni.TokenizersLibrary;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;

/**
 * Loads the native library from the jar. DJL's own loader may download another, and its {@code
 * HuggingFaceTokenizer} calls a cloud metadata address and a telemetry host, so neither is used.
 */
final class NativeLibrary {
  private static final List<String> WINDOWS_FILES =
      List.of("libwinpthread-1.dll", "libgcc_s_seh-1.dll", "libstdc++-6.dll", "tokenizers.dll");

  private static boolean loaded;

  private NativeLibrary() {}

  static synchronized TokenizersLibrary get() {
    if (!loaded) {
      try {
        load(platform());
      } catch (IOException | UnsatisfiedLinkError e) {
        throw new IngotException(
            "the tokenizers' library cannot be loaded by way of java.io.tmpdir: " + e.getMessage(),
            e);
      }
      loaded = true;
    }
    return TokenizersLibrary.LIB;
  }

  private static void load(String platform) throws IOException {
    Path folder = Files.createTempDirectory("ingot-tokenizers");
    try {
      for (String name :
          platform.startsWith("win")
              ? WINDOWS_FILES
              : List.of(System.mapLibraryName("tokenizers"))) {
        try (InputStream in =
            TokenizersLibrary.class.getResourceAsStream(
                "/native/lib/" + platform + "/cpu/" + name)) {
          if (in == null) {
            throw new IngotException("the tokenizers' library is not built for " + platform);
          }
          Files.copy(in, folder.resolve(name));
        }
        System.load(folder.resolve(name).toAbsolutePath().toString());
      }
    } finally {
      // A loaded library needs its file no longer, though Windows keeps it.
      FileUtils.deleteQuietly(folder.toFile());
    }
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
