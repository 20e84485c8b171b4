package dev.ingot.compiler.golden;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.patterns.Remark;
import dev.ingot.patterns.rule.Rule;
import dev.ingot.patterns.rule.RuleSet;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * The project's golden files. {@code ./ingot golden compiler/src/test/golden --update} rewrites
 * them.
 */
class BuiltInRulesTest {
  private static final Path GOLDEN = Path.of("src/test/golden");
  private static final Map<Path, GoldenFile.Result> RESULTS = new HashMap<>();
  private static final List<Path> RULE_FILES = GoldenFile.findAll(GOLDEN.resolve("rules"));

  static List<Path> files() {
    return GoldenFile.findAll(GOLDEN);
  }

  static Stream<Named<Rule>> rules() {
    return Stream.of(RuleSet.builtIn(), RuleSet.chains())
        .flatMap(rules -> rules.all().stream())
        .map(rule -> Named.of(rule.name(), rule));
  }

  @ParameterizedTest
  @MethodSource("files")
  void givesTheExpectedGraphAndKeepsTheResults(Path file) {
    GoldenFile.Result result = result(file);
    assertThat(result.diff()).isEmpty();

    Inspection inspection = result.inspection();
    assertThat(inspection.remarks()).noneMatch(remark -> remark.reason().contains("unchecked"));
    String text = Printer.print(inspection.graph());
    assertThat(Printer.print(GraphParser.parse(text))).isEqualTo(text);
    // The evaluator has no tables. LookupTest checks what they give.
    if (inspection.graph().tables().isEmpty()) {
      assertKeepsTheResults(inspection);
    }
  }

  private static void assertKeepsTheResults(Inspection inspection) {
    Graph imported = inspection.graph(Stage.IMPORTED);
    Map<String, Tensor> inputs = SampleInputs.complete(imported, Map.of(), Bindings.NONE);
    Map<String, Tensor> expected = Evaluator.run(imported, inputs);
    Models.assertClose(expected, Evaluator.run(inspection.graph(), inputs), "the last stage");
    // On a processor that has bf16, its results are not those of the evaluator.
    if (inspection.graph().precision() == Precision.F32
        && inspection.graph().nodes().stream().allMatch(node -> node.site().device().isEmpty())) {
      Compilation compiled =
          Ingot.compile(inspection.graph(), CompileOptions.defaults().withOptimization(false));
      Models.assertClose(expected, Models.run(compiled, inputs), "its generated code");
    }
  }

  /** A rule that has one guard twice needs two cases of it. */
  @ParameterizedTest
  @MethodSource("rules")
  void firesInItsFilesAndIsStoppedThereByEachGuard(Rule rule) {
    List<List<Remark>> cases = cases(rule);
    assertThat(cases)
        .as("a node at which it fires")
        .anyMatch(remarks -> remarks.stream().anyMatch(BuiltInRulesTest::isApplied));
    for (String guard : rule.guards()) {
      assertThat(cases)
          .filteredOn(
              remarks ->
                  remarks.stream().allMatch(remark -> remark.guard().equals(Optional.of(guard))))
          .as("the nodes at which only %s stops it", guard)
          .hasSizeGreaterThanOrEqualTo(Collections.frequency(rule.guards(), guard));
    }
  }

  private static GoldenFile.Result result(Path file) {
    return RESULTS.computeIfAbsent(file, any -> GoldenFile.read(file).run(Models.CHECKED));
  }

  private static boolean isApplied(Remark remark) {
    return remark.outcome() == Remark.Outcome.APPLIED;
  }

  /** Returns a rule's remarks for each node of RULE.golden, and of any RULE.CASE.golden. */
  private static List<List<Remark>> cases(Rule rule) {
    return RULE_FILES.stream()
        .filter(file -> file.getFileName().toString().startsWith(rule.name() + "."))
        .flatMap(
            file ->
                result(file).inspection().remarks().stream()
                    .filter(remark -> remark.rule().equals(rule.name()))
                    .collect(Collectors.groupingBy(Remark::node))
                    .values()
                    .stream())
        .toList();
  }
}
