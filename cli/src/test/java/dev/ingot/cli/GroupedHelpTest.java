package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class GroupedHelpTest {
  @Test
  void listsOwnFlagsBeforeSharedOnes() {
    assertThat(help("compile", "--help"))
        .startsWith("Usage: ingot compile [OPTIONS] MODEL")
        .containsSubsequence(
            "--output", "--class", "--help", "Compiling:", "--dim", "Tables and", "--key-store");
  }

  @Test
  void hasNoHeadingWithoutFlags() {
    assertThat(help("table", "statistics", "--help"))
        .contains("Tables and")
        .doesNotContain("Compiling");
  }

  private static String help(String... words) {
    StringWriter out = new StringWriter();
    assertThat(Main.run(new PrintWriter(out), new PrintWriter(out), words)).isZero();
    return out.toString();
  }
}
