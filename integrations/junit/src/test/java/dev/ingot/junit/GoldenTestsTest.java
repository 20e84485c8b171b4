package dev.ingot.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.opentest4j.AssertionFailedError;

class GoldenTestsTest {
  @TempDir Path folder;

  @Test
  void eachFileIsATestThatFailsUntilItIsUpdated() throws Throwable {
    write("right.golden", "abs");
    write("wrong.golden", "neg");
    List<DynamicTest> tests = GoldenTests.in(folder).toList();
    assertThat(tests)
        .map(DynamicTest::getDisplayName)
        .containsExactly("right.golden", "wrong.golden");
    assertThatCode(tests.get(0).getExecutable()::execute).doesNotThrowAnyException();
    assertThatThrownBy(tests.get(1).getExecutable()::execute)
        .isInstanceOf(AssertionFailedError.class)
        .hasMessageContaining("+  y = abs(x)");

    System.setProperty("ingot.golden.update", "true");
    try {
      tests.get(1).getExecutable().execute();
    } finally {
      System.clearProperty("ingot.golden.update");
    }
    assertThat(folder.resolve("wrong.golden"))
        .hasSameTextualContentAs(folder.resolve("right.golden"));
  }

  @Test
  void aFolderWithoutFilesIsNoPass() {
    assertThatThrownBy(() -> GoldenTests.in(folder)).hasMessageEndingWith("holds no .golden file");
  }

  private void write(String name, String expectedOp) throws IOException {
    String graph = "graph g(x: f32[1]) -> (y) {\n  y = %s(x)\n}\n";
    Files.writeString(
        folder.resolve(name),
        "--- graph\n"
            + graph.formatted("abs")
            + "--- expect fused\n"
            + graph.formatted(expectedOp));
  }
}
