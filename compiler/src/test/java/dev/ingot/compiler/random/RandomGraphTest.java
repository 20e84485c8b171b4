package dev.ingot.compiler.random;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Definition;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.GenerationMode;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/**
 * Random graphs, each grown from a seed. For a long run, give {@code -Dingot.graphs=20000}, and
 * {@code -Dingot.firstSeed=N} to start elsewhere or to repeat a failure.
 */
class RandomGraphTest {
  private static final long FIRST_SEED = Long.getLong("ingot.firstSeed", 0);
  private static final long GRAPHS = Long.getLong("ingot.graphs", 150);

  @Provide
  Arbitrary<Long> seeds() {
    return Arbitraries.of(LongStream.range(FIRST_SEED, FIRST_SEED + GRAPHS).boxed().toList());
  }

  @Property(
      tries = Integer.MAX_VALUE,
      generation = GenerationMode.EXHAUSTIVE,
      shrinking = ShrinkingMode.OFF,
      edgeCases = EdgeCasesMode.NONE)
  void compiledCodeAgreesWithTheEvaluatorAndEveryStageParsesBack(@ForAll("seeds") long seed) {
    check(seed);
  }

  static void check(long seed) {
    RandomGraphs.check(seed, "cpu");
  }

  /** A generator that stopped reaching the interesting cases would pass for ever. */
  @Example
  void graphsReachWhatTheyAreMeantTo() {
    List<String> wanted =
        List.of(
            "several outputs",
            "empty",
            "symbolic",
            "shared",
            "if",
            "loop",
            "define_size",
            "f64",
            "f16",
            "bf16",
            "u16",
            "string",
            "rejected fuse-binary",
            "applied fuse-binary",
            "applied fuse-reversed-binary",
            "applied fold-scale",
            "applied fold-pad",
            "applied absorb-into-input",
            "applied absorb-into-result",
            "applied layer-norm",
            "applied integer-conv",
            "applied merge-projections",
            "applied merge-common-code");
    Set<String> seen = new HashSet<>();
    for (long seed = 0; seed < 300 && !seen.containsAll(wanted); seed++) {
      Graph graph = Steps.grow(seed).graph;
      seen.add(graph.outputs().size() > 1 ? "several outputs" : "one output");
      for (Node node : graph.nodes().stream().filter(Node::isWork).toList()) {
        node.control().ifPresent(control -> seen.add(control.mnemonic()));
        node.plainCall().ifPresent(call -> seen.add(call.op().mnemonic()));
        seen.add(node.type().element().toString());
        seen.add(
            node.type().elementCount().is(0)
                ? "empty"
                : node.type().isStatic() ? "static" : "symbolic");
        seen.add(graph.users(node).size() > 1 ? "shared" : "unshared");
      }
      Ingot.compile(graph, CompileOptions.defaults())
          .inspection()
          .remarks()
          .forEach(remark -> seen.add(remark.outcome() + " " + remark.rule()));
    }
    assertThat(seen).containsAll(wanted);
  }

  static void assertParsesBack(Graph graph) {
    String text = Printer.print(graph);
    Graph parsed = GraphParser.parse(text);
    assertThat(Printer.print(parsed)).isEqualTo(text);
    assertThat(
            parsed.nodes().stream().filter(RandomGraphTest::hasName).map(RandomGraphTest::essence))
        .containsExactlyInAnyOrderElementsOf(
            graph.nodes().stream()
                .filter(RandomGraphTest::hasName)
                .map(RandomGraphTest::essence)
                .toList());
  }

  private static boolean hasName(Node node) {
    return !node.isLiteral() && node.control().isEmpty();
  }

  /** All of a node but where a parameter's elements are kept. */
  private static List<Object> essence(Node node) {
    Object definition =
        node.definition() instanceof Definition.Parameter parameter
            ? parameter.trainable()
            : node.definition();
    return List.of(
        node.name(),
        node.label(),
        node.type(),
        definition,
        node.site(),
        node.operands().stream()
            .filter(operand -> operand.control().isEmpty())
            .map(Node::name)
            .toList());
  }
}
