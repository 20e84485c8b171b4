package dev.ingot.compiler.golden;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Models;
import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.tensor.ElementType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GoldenFileTest {
  private static final String HEAD =
      """
      # Why this file is here.
      --- graph
      graph g(x: f32[1]) -> (y) { y = abs(mul(x, 1)) }
      """;

  @TempDir Path folder;

  @Test
  void showsADiffAndUpdatesOnlyTheExpectation() throws IOException {
    String expectation =
        "--- expect fused\n# A note.\ngraph g(x: f32[1]) -> (y) {\n  y = %s(x)\n}\n";
    Path file = write(HEAD + expectation.formatted("neg"));
    GoldenFile.Result result = run(file);
    assertThat(result.diff().orElseThrow())
        .contains("@@ -5,4 +5,4 @@", "-  y = neg(x)\n+  y = abs(x)");

    result.update();
    assertThat(file).hasContent(HEAD + expectation.formatted("abs"));
    assertThat(run(file).diff()).isEmpty();
  }

  @Test
  void pinsThePlanOfEachProcessorThatItNames() throws IOException {
    Path file =
        write(HEAD + "--- options\n--threads 3\n--- expect planned\n--- expect planned avx512\n");
    run(file).update();
    assertThat(file)
        .content()
        .containsSubsequence("for avx2 with 3", "ingot_avx2", "for avx512 with 3", "ingot_avx512");
    assertThat(run(file).diff()).isEmpty();

    write(Files.readString(file).replace("--threads 3", "--threads 3\n--cpu onednn"));
    assertThat(run(file).diff().orElseThrow()).contains("+plan g(x: f32[1]) for onednn");
  }

  @Test
  void failsUntilItHasAnExpectation() throws IOException {
    Path file = write(HEAD);
    assertThat(run(file).diff()).isPresent();
    run(file).update();
    assertThat(file).content().startsWith(HEAD + "--- expect fused\ngraph g");
  }

  @Test
  void compilesANamedModelWithItsOptions() throws IOException {
    new OnnxBuilder(17)
        .input("x", ElementType.F32, "n")
        .node("Abs", "x", "y")
        .output("y")
        .save(folder.resolve("a b/net.onnx"));
    Files.writeString(folder.resolve("my rules.pat"), "rule r: abs(x) => max(x, -x)");
    Path file =
        write(
            "--- options\r\n--dim n=5\r\n--patterns my rules.pat\r\n--- model\r\na b/net.onnx\r\n");
    assertThat(run(file).actualText()).contains("graph net(x: f32[5])", "y = neg(x) |> max(_, x)");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          --- expect fusd                  ; 4: unknown section `expect fusd`
          --- graph                        ; 4: this is a second `graph` section
          --- model                        ; 1: a golden file has either
          --- options|--fast               ; 5: unknown flag --fast
          --- options||--dim n             ; 6: --dim n: expected NAME=SIZE
          --- rules||rule r: abs(x) => z   ; 6:19: z is not bound
          """)
  void pointsAtAFaultByTheFilesOwnLine(String rest, String message) throws IOException {
    Path file = write(HEAD + rest.replace('|', '\n'));
    assertThatThrownBy(() -> run(file)).hasMessageStartingWith(file + ":" + message);
  }

  private Path write(String text) throws IOException {
    return Files.writeString(folder.resolve("case.golden"), text);
  }

  private static GoldenFile.Result run(Path file) {
    return GoldenFile.read(file).run(Models.CHECKED);
  }
}
