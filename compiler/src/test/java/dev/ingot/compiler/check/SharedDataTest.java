package dev.ingot.compiler.check;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.check.Verdict.Outcome;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs the test folders that lie beside the checkout, in {@code shared/data}, where there are any.
 */
class SharedDataTest {
  private static final Path DATA = Path.of("../../shared/data");

  @ParameterizedTest(name = "optimised: {0}")
  @ValueSource(booleans = {true, false})
  void passesEveryHazard(boolean optimised) {
    assertThat(check("hazards", Models.CHECKED.withOptimization(optimised)))
        .allMatch(verdict -> verdict.outcome() == Outcome.PASS);
  }

  @Test
  void passesTheOnnxBackendTests() {
    assertThat(check("onnx-conformance", Models.CHECKED))
        .filteredOn(verdict -> verdict.outcome() != Outcome.PASS)
        .isEmpty();
  }

  private static List<Verdict> check(String suite, CompileOptions options) {
    assumeTrue(Files.isDirectory(DATA.resolve(suite)), "there is no " + DATA.resolve(suite));
    Checker checker = new Checker(options, LoadOptions.defaults(), Tolerance.standard());
    return TestFolder.findAll(DATA.resolve(suite)).stream().map(checker::check).toList();
  }
}
