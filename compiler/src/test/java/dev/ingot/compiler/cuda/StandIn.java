package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.tensor.IngotException;
import java.io.File;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Runs a test under the stand-in driver of {@code runtime/cuda/stand-in}, or skips it if that
 * cannot be built. The stand-in runs a model's source, so no nvcc runs unless the test asks for it.
 * After each test it checks that no handle has leaked, and undoes the test's settings.
 */
final class StandIn implements BeforeEachCallback, AfterEachCallback {
  private static final Map<String, Long> CHANGED = new HashMap<>();
  private static final String NVCC = "ingot.nvcc";
  private static NativeLibrary library;
  private static String chosenNvcc;
  private static String folder;

  @Override
  public void beforeEach(ExtensionContext context) throws Exception {
    assumeTrue(
        System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64"),
        "the stand-in driver needs x86-64 Linux");
    assumeTrue(
        Stream.of(System.getenv("PATH").split(":"))
            .anyMatch(folder -> new File(folder, "g++").canExecute()),
        "the stand-in driver needs g++");
    if (library == null) {
      Process build =
          new ProcessBuilder("../runtime/cuda/stand-in/build").redirectErrorStream(true).start();
      String printed =
          new String(build.getInputStream().readAllBytes(), StandardCharsets.UTF_8).strip();
      assertThat(build.waitFor()).as(printed).isZero();
      folder = printed;
      // JCuda asks for libcuda.so.1 by name, and gets the one that is loaded already.
      System.load(printed + "/libcuda.so.1");
      library = NativeLibrary.getInstance(printed + "/libcuda.so.1");
    }
    set("optimization", 0);
    chosenNvcc = System.setProperty(NVCC, "../runtime/cuda/stand-in/skip-nvcc");
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (library != null) {
      useRealNvcc();
      Map.copyOf(CHANGED).forEach(StandIn::set);
      CHANGED.clear();
      assertThat(get("handles")).as("handles that are not freed").isZero();
    }
  }

  /** Lets the rest of a test compile with NVIDIA's compiler, or skips it if there is none. */
  static Nvcc requireNvcc() {
    if (!CHANGED.isEmpty()) {
      useRealNvcc();
    }
    try {
      return Nvcc.find(System.getenv());
    } catch (IngotException missing) {
      return abort(missing.getMessage());
    }
  }

  private static void useRealNvcc() {
    if (chosenNvcc == null) {
      System.clearProperty(NVCC);
    } else {
      System.setProperty(NVCC, chosenNvcc);
    }
  }

  /** Returns the folder of its {@code libcuda.so.1}, for a child process. */
  static String folder() {
    return folder;
  }

  /**
   * Runs {@code use} with its first allocation failing, then its second, and so on until it
   * succeeds. Each failure must say what to do, and leak nothing.
   */
  static void failEachAllocation(Runnable use) {
    int failures = 0;
    for (boolean failed = true; failed; ) {
      set("failing", failures + 1);
      try {
        use.run();
        failed = false;
      } catch (IngotException refused) {
        assertThat(refused).hasMessageContaining("use smaller inputs or fewer streams");
        failures++;
      }
      assertThat(get("handles")).as("after %d failures", failures).isZero();
    }
    assertThat(failures).isGreaterThan(15);
  }

  /** Reads one of the numbers that {@code driver.cpp} lists. */
  static long get(String name) {
    return library.getFunction("stand_in_get").invokeLong(new Object[] {name});
  }

  static void set(String name, long value) {
    CHANGED.putIfAbsent(name, get(name));
    library.getFunction("stand_in_set").invokeVoid(new Object[] {name, value});
  }
}
