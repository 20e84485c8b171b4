package dev.ingot.contracts.manual;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicContainer.dynamicContainer;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.ingot.runtime.tuning.Choices;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicContainer;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Gives each block of code in the manual to the part of Ingot that reads it. A page's blocks are
 * taken in order, in a scratch folder with a copy of {@code samples}. The language picks the check:
 *
 * <ul>
 *   <li>{@code console}: its {@code ./ingot} and {@code cat} commands must print what is shown.
 *       {@code ...} stands for any text or lines. A command that fails is followed by {@code echo
 *       $?}.
 *   <li>{@code sh}: it needs the comment {@code <!-- not run: WHY -->}. The commands, modules,
 *       tests and properties that it names must exist.
 *   <li>{@code java}: it compiles, with the imports and variables of {@code snippet.txt}. The
 *       README's also runs.
 *   <li>{@code ir, pat, golden, textproto, json, xml, tuning}: Ingot reads it in that format.
 *   <li>{@code kotlin}: it quotes the project that {@code IngotPluginTest} builds.
 *   <li>{@code text, python, dockerfile}: it needs the comment {@code <!-- not checked: WHY -->}.
 * </ul>
 *
 * <p>After {@code <!-- file: PATH -->}, a block must be the end of that file of the project. If
 * there is no such file, the block is saved there for later commands.
 */
class BlocksTest {
  private static final String GRAPH = "samples/edges.ir";

  /** The project that IngotPluginTest builds. A block may leave out lines of its scripts. */
  private static final Path GRADLE_PROJECT =
      ManualPage.ROOT.resolve("integrations/gradle-plugin/src/it/consumer");

  private static Checkout checkout;
  private static Snippets snippets;

  @BeforeAll
  static void start(@TempDir Path scratch, @TempDir Path classes) throws IOException {
    checkout = new Checkout(scratch);
    snippets = new Snippets(checkout, classes);
  }

  @AfterAll
  static void stop() throws IOException {
    checkout.close();
    if (snippets != null) {
      snippets.close();
    }
  }

  @TestFactory
  Stream<DynamicContainer> everyBlockIsTrue() {
    return ManualPage.all().stream()
        .map(
            page -> {
              List<FencedBlock> blocks = page.blocks();
              return dynamicContainer(
                  page.name(),
                  blocks.stream()
                      .map(block -> dynamicTest(block.toString(), () -> checkOn(blocks, block))));
            });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ruby      |                   | print(1)                              | no check
          text      |                   | anything                              | not checked
          sh        |                   | ./ingot run m.onnx                    | not run
          sh        | not run: slow     | ./ingot run m.onnx --thread 2         | --thread
          sh        | not run: slow     | benchmarks/compare lateness m.onnx    | lateness
          sh        | not run: slow     | samples/absent                        | samples/absent
          sh        | not run: slow     | mvn test -pl tensor -Dtest=AbsentTest     | AbsentTest
          sh        | not run: slow     | mvn test -pl tensor -Dingot.absent=1      | ingot.absent
          console   |                   | $ ./ingot inspect samples/edges.ir    | prints:
          java      |                   | net.walk(x);                          | walk
          ir        |                   | graph g(x: f32[1]) -> (y) { y = f(x) }| block.ir:1
          pat       |                   | rule r: relu(x) => y                  | block.pat:1
          pat       | file: samples/square.pat | rule r: relu(relu(x)) => relu(x) | fuse-square
          json      |                   | {"offload_param": {"devise": "cpu"}}  | devise
          textproto |                   | train { loss: "l" optimiser: SGD }    | optimiser
          kotlin    | file: build.gradle.kts | ingots {                         | ingots
          xml       |                   | <dimensions><n>1</n></dimensions>     | dimensions
          """)
  void aWrongBlockFails(String language, String note, String text, String cause)
      throws IOException {
    checkout.reset();
    FencedBlock block =
        new FencedBlock("page.md", 1, language, text + "\n", "<!-- " + note + " -->");
    assertThatThrownBy(() -> check(block)).hasMessageContaining(cause);
  }

  private static void checkOn(List<FencedBlock> page, FencedBlock block) throws IOException {
    if (block.equals(page.get(0))) {
      checkout.reset();
    }
    try {
      check(block);
    } catch (Exception | AssertionError failure) {
      throw new AssertionError(block + ": " + failure.getMessage(), failure);
    }
  }

  private static void check(FencedBlock block) throws Exception {
    Optional<String> file = block.note("file");
    if (file.isPresent()) {
      quoteOrSave(block, file.get());
    }
    String text = block.text();
    switch (block.language()) {
      case "console" -> Transcript.replay(block, checkout);
      case "sh" -> {
        assertThat(block.note("not run")).as("a comment <!-- not run: why -->").isPresent();
        Script.check(block, checkout.root());
      }
      case "java" -> {
        snippets.compile(block);
        if (block.page().equals("README.md")) {
          snippets.run(checkout.root().resolve("net.jar"));
        }
      }
      case "ir" -> checkout.ingot("inspect", saved(block));
      case "pat" -> checkout.ingot("inspect", GRAPH, "--patterns", saved(block));
      case "json" -> checkout.ingot("inspect", GRAPH, "--offload", saved(block));
      case "golden" -> checkGolden(block);
      case "textproto" -> JobText.parse(text, checkout);
      case "xml" -> PomText.parse(text);
      case "tuning" -> assertThat(Choices.parse(text).text()).isEqualTo(text);
      case "kotlin" -> {
        assertThat(file).as("a comment <!-- file: which script of Gradle's -->").isPresent();
        Path tested = GRADLE_PROJECT.resolve(Path.of(file.orElseThrow()).getFileName());
        assertThat(Files.readAllLines(tested)).containsSubsequence(text.lines().toList());
      }
      case "text", "python", "dockerfile" ->
          assertThat(block.note("not checked"))
              .as("a comment <!-- not checked: why -->")
              .isPresent();
      default -> throw new AssertionError("there is no check for `" + block.language() + "`");
    }
  }

  /** A block shows the end of a file that the project has, or else the reader saves it. */
  private static void quoteOrSave(FencedBlock block, String name) throws IOException {
    if (Files.exists(ManualPage.ROOT.resolve(name))) {
      assertThat(Files.readString(ManualPage.ROOT.resolve(name))).endsWith(block.text());
    } else {
      checkout.write(name, block.text());
    }
  }

  /** One without expectations is as a user starts it, and need only be able to get them. */
  private static void checkGolden(FencedBlock block) throws IOException {
    String file = checkout.write("block.golden", block.text()).toString();
    if (block.text().matches("(?s).*--- expect \\w+\n[^-].*")) {
      checkout.ingot("golden", file);
    } else {
      checkout.ingot("golden", file, "--update");
    }
  }

  private static String saved(FencedBlock block) throws IOException {
    return checkout.write("block." + block.language(), block.text()).toString();
  }
}
