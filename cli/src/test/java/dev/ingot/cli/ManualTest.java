package dev.ingot.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keeps the manual true. */
class ManualTest {
  private static final Path ROOT = Path.of("..");

  @TempDir Path folder;

  /** In a transcript, {@code ...} stands for any text. */
  @ParameterizedTest
  @ValueSource(strings = {"README.md", "docs/adding-a-fusion.md", "docs/jobs.md"})
  void transcriptsShowWhatTheCommandPrints(String page) throws IOException {
    List<String> transcripts =
        find("(?ms)^\\$ \\./ingot (.*?)^(?=\\$|```)", Files.readString(ROOT.resolve(page)));
    assertThat(transcripts).isNotEmpty();
    for (String transcript : transcripts) {
      String[] parts = transcript.split("\n", 2);
      String[] words =
          Stream.of(parts[0].split(" "))
              .map(
                  word ->
                      word.startsWith("samples/")
                          ? "../" + word
                          : word.endsWith(".jar") ? folder + "/" + word : word)
              .toArray(String[]::new);
      StringWriter out = new StringWriter();
      assertThat(Main.run(new PrintWriter(out), new PrintWriter(out), words)).as(parts[0]).isZero();
      String expected =
          Stream.of(parts[1].split("\\.\\.\\.\n?", -1))
              .map(Pattern::quote)
              .collect(Collectors.joining("(?s:.*)"));
      assertThat(out.toString().replace("../samples/", "samples/").replace(folder + "/", ""))
          .matches(expected);
    }
  }

  @Test
  void theTableOfOpsHasEachWithItsAttributes() throws IOException {
    List<String> listed = new ArrayList<>();
    String table = Files.readString(ROOT.resolve("docs/ir.md")).split("## Ops", 2)[1];
    for (String row : find("(?m)^\\| (`.*)", table)) {
      String[] cells = row.split("\\|", -1);
      for (String name : find("`(\\w+)`", cells[0])) {
        listed.add(name);
        List<String> attributes =
            Ops.named(name).orElseThrow().signature().attributes().stream()
                .map(ManualTest::spell)
                .toList();
        assertThat(find("(\\S+)", cells[2])).as(name).isEqualTo(attributes);
      }
    }
    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(Ops.all().stream().map(Op::mnemonic).toList());
  }

  @Test
  void linksLeadSomewhere() throws IOException {
    try (Stream<Path> pages =
        Stream.concat(Stream.of(ROOT.resolve("README.md")), Files.list(ROOT.resolve("docs")))) {
      for (Path page : pages.filter(file -> file.toString().endsWith(".md")).toList()) {
        assertThat(find("]\\(([\\w./-]+)[)#]", Files.readString(page)))
            .allSatisfy(link -> assertThat(page.resolveSibling(link)).exists());
      }
    }
  }

  private static String spell(Attribute<?> attribute) {
    String name = "`" + attribute.name() + "`";
    return attribute.isRequired() ? "**" + name + "**" : name;
  }

  private static List<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
