package dev.ingot.contracts.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.cli.Main;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import picocli.CommandLine;

/** Holds the manual's links and lists to what exists. */
class ReferenceTest {
  private static final List<ManualPage> PAGES = ManualPage.all();

  /** Flags of the JVM and of Maven that the manual names. */
  private static final Set<String> FOREIGN_FLAGS = Set.of("--enable-native-access");

  @ParameterizedTest
  @FieldSource("PAGES")
  void linksLeadSomewhere(ManualPage page) {
    for (String link : page.destinations()) {
      if (link.startsWith("https://")) {
        continue;
      }
      String[] parts = link.split("#", 2);
      Path file = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
      assertThat(file).as("%s in %s", link, page).exists();
      if (parts.length > 1) {
        assertThat(ManualPage.read(file).anchors())
            .as("%s in %s", link, page)
            .containsOnlyOnce(parts[1]);
      }
    }
  }

  @Test
  void theReadmeListsEveryPage() {
    assertThat(PAGES.get(0).destinations())
        .containsAll(PAGES.stream().skip(1).map(ManualPage::name).toList());
  }

  @Test
  void theReadmesRatiosAreTheMeasuredOnes() throws IOException {
    String speed = find("(?s)## Speed(.*?)\n## ", Files.readString(PAGES.get(0).file())).get(0);
    assertThat(find("(\\d+\\.\\d+)", speed))
        .isNotEmpty()
        .isSubsetOf(find("\\| (\\d+\\.\\d+) ", text("performance.md")));
  }

  @Test
  void theLongRunsExist() throws IOException {
    List<String> rows = find("(?m)^\\| (`.*-Dingot.*)", text("testing.md"));
    assertThat(rows).isNotEmpty();
    for (String row : rows) {
      List<String> cells = find("`(.*?)`", row);
      String command = "-pl %s -Dtest=%s %s".formatted(cells.get(0), cells.get(1), cells.get(2));
      Script.checkMaven(List.of(command.split(" ")));
    }
  }

  @Test
  void theManualNamesEveryFlagAndNoOther() {
    Set<String> named = new TreeSet<>();
    PAGES.stream()
        .flatMap(page -> page.codeSpans().stream())
        .forEach(span -> named.addAll(find("(?<![\\w-])(--[a-z][a-z-]*)", span)));
    named.removeAll(FOREIGN_FLAGS);
    List<String> own = flags(Main.commandLine("table")).toList();
    assertThat(own.stream().distinct().filter(flag -> !named.contains(flag)))
        .as("flags that the manual lacks")
        .isEmpty();
    Stream.of(dev.ingot.samples.Main.class, dev.ingot.benchmarks.Main.class)
        .flatMap(command -> flags(new CommandLine(command)))
        .forEach(named::remove);
    own.forEach(named::remove);
    assertThat(named).as("flags that no command has").isEmpty();
  }

  @Test
  void theTableOfOpsHasEachWithItsAttributes() throws IOException {
    List<String> listed = new ArrayList<>();
    String table = text("ir.md").split("## Ops", 2)[1].split("\n### ", 2)[0];
    for (String row : find("(?m)^\\| (`.*)", table)) {
      String[] cells = row.split("\\|", -1);
      for (String name : find("`(\\w+)`", cells[0])) {
        listed.add(name);
        List<String> attributes =
            Ops.named(name).orElseThrow().signature().attributes().stream()
                .map(ReferenceTest::print)
                .toList();
        assertThat(find("(\\S+)", cells[2])).as(name).isEqualTo(attributes);
      }
    }
    assertThat(listed)
        .containsExactlyInAnyOrderElementsOf(Ops.all().stream().map(Op::mnemonic).toList());
  }

  private static String text(String page) throws IOException {
    return Files.readString(ManualPage.ROOT.resolve("docs").resolve(page));
  }

  private static Stream<String> flags(CommandLine command) {
    return Stream.concat(
        command.getCommandSpec().options().stream()
            .filter(option -> !option.hidden())
            .flatMap(option -> Stream.of(option.names()))
            .filter(name -> name.startsWith("--")),
        command.getSubcommands().values().stream().flatMap(ReferenceTest::flags));
  }

  private static String print(Attribute<?> attribute) {
    String name = "`" + attribute.name() + "`";
    return attribute.isRequired() ? "**" + name + "**" : name;
  }

  private static List<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1)).toList();
  }
}
