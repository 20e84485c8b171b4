package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.model.Domains;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Keeps the tables of {@code docs/onnx.md} true. */
class DocumentationTest {
  /** Returns the cells of the table under a heading, without its header. */
  private static List<List<String>> table(String heading) throws IOException {
    return Files.readAllLines(Path.of("../docs/onnx.md")).stream()
        .dropWhile(line -> !line.equals("## " + heading))
        .dropWhile(line -> !line.startsWith("|"))
        .takeWhile(line -> line.startsWith("|"))
        .skip(2)
        .map(line -> Arrays.stream(line.substring(1).split("\\|", -1)).map(String::strip).toList())
        .toList();
  }

  @Test
  void listsEachOperatorWithItsFirstOpsetAndKnownInputs() throws IOException {
    Stream<List<String>> documented =
        Stream.of(
                rows("Operators", ""),
                rows("scikit-learn and boosted trees", Domains.ML),
                rows("ONNX Runtime's operators", Domains.CONTRIB))
            .flatMap(rows -> rows);

    assertThat(documented)
        .containsExactlyInAnyOrderElementsOf(
            Operators.all().stream().map(DocumentationTest::row).toList());
  }

  private static Stream<List<String>> rows(String heading, String domain) throws IOException {
    return table(heading).stream()
        .flatMap(
            row ->
                Arrays.stream(row.get(0).split(", "))
                    .map(name -> List.of(domain + name, row.get(1), row.get(2))));
  }

  private static List<String> row(Operator operator) {
    return List.of(
        operator.name(),
        operator.since() == 1 ? "" : Integer.toString(operator.since()),
        operator.constantInputs().stream()
            .sorted()
            .map(input -> Integer.toString(input + 1))
            .collect(Collectors.joining(", ")));
  }
}
