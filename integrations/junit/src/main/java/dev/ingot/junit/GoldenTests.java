package dev.ingot.junit;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.golden.GoldenFile;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.opentest4j.AssertionFailedError;

/**
 * Golden files as JUnit tests, one for each file. With {@code -Dingot.golden.update=true}, a test
 * rewrites its file instead of failing.
 *
 * <pre>{@code
 * @TestFactory
 * Stream<DynamicTest> graphs() {
 *   return GoldenTests.in(Path.of("src/test/golden"));
 * }
 * }</pre>
 */
public final class GoldenTests {
  private static final String UPDATE = "ingot.golden.update";

  private GoldenTests() {}

  /** Returns a test for a golden file, or for each one below a folder. */
  public static Stream<DynamicTest> in(Path path) {
    return in(path, CompileOptions.defaults());
  }

  /** As {@link #in(Path)}, with each file's own options on top of {@code options}. */
  public static Stream<DynamicTest> in(Path path, CompileOptions options) {
    return GoldenFile.findAll(path).stream()
        .map(
            file ->
                DynamicTest.dynamicTest(
                    String.valueOf(file.equals(path) ? file.getFileName() : path.relativize(file)),
                    file.toUri(),
                    () -> check(file, options)));
  }

  private static void check(Path file, CompileOptions options) {
    GoldenFile.Result result = GoldenFile.read(file).run(options);
    Optional<String> diff = result.diff();
    if (Boolean.getBoolean(UPDATE)) {
      result.update();
    } else if (diff.isPresent()) {
      throw new AssertionFailedError(
          "The graph has changed; -D" + UPDATE + "=true accepts it.\n" + diff.get(),
          result.expectedText(),
          result.actualText());
    }
  }
}
