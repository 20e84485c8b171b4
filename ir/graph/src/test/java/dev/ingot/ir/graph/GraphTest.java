package dev.ingot.ir.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.type.Requirement;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GraphTest {
  private final Graph graph =
      GraphParser.parse(
          """
          graph g(x: f32[n, 2], other: f32[m, 2]) -> (y, z) {
            a = abs(x)
            b = neg(a)
            y = mul(b, b)
            z = add(y, other)
          }""");

  private Node node(String name) {
    return graph.node(name).orElseThrow();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          relu(a)                           ; a
          sizes(values=[n], type="i64")     ; a
          slice(a, axis=0, start=m, size=1) ; a b
          relu(twice)                       ; a b twice
          """)
  void pruningKeepsTheInputsThatTellASize(String expression, String inputs) {
    Graph whole =
        GraphParser.parse(
            "graph g(a: f32[n], b: f32[m, n + 1], twice: f32[2 * m]) -> (y) { y = %s }"
                .formatted(expression));
    Graph pruned = Pruning.to(whole, whole.outputs());
    assertThat(pruned.inputs()).extracting(Node::name).containsExactly(inputs.split(" "));
    Verifier.verify(pruned);
  }

  @Test
  void pruningKeepsTheChecksOnSizesThatRemain() {
    Graph whole =
        GraphParser.parse(
            """
            graph g(a: f32[n], b: f32[m]) -> (y, z) {
              y = relu(a)
              z = relu(b)
              require n >= 2 "a is too short"
              require m >= 2 "b is too short"
            }""");
    assertThat(OutputCut.of(whole, List.of("y")).checks())
        .extracting(Requirement::message)
        .containsExactly("a is too short");
  }

  @Test
  void placingTableSyncsKeepsTheChecks() {
    Graph lookup =
        GraphParser.parse(
            """
            graph g(keys: u64[n, *]) -> (y) {
              table t: f32[4]
              y = embedding_bag(t, keys, combine="sum")
              require n >= 2 "too few rows"
            }""");
    assertThat(TableSyncs.insert(lookup).checks()).hasSize(1).isEqualTo(lookup.checks());
  }

  @Test
  void makesUpTheNameOfARemovedNodeOnlyOnceItIsReleased() {
    graph.replace(Map.of(node("a"), node("x")));
    assertThat(graph.freshName("a")).isEqualTo("a.v2");
    graph.releaseUnusedNames();
    assertThat(graph.freshName("a")).isEqualTo("a");
    assertThat(graph.freshName("b")).isEqualTo("b.v2");
  }

  @Test
  void hasAnEdgeForEachOperand() {
    assertThat(graph.uses(node("b"))).hasSize(2);
    assertThat(graph.users(node("b"))).containsExactly(node("y"));
  }

  @Test
  void replacementTakesTheNameAndSourcesOfWhatItSwallows() {
    Graph.Change change =
        graph.replace(Map.of(node("b"), node("a").then(OpCall.of(Unary.NEG), 0, List.of())));
    Verifier.verify(graph);
    assertThat(Printer.statement(node("b"))).isEqualTo("b = abs(x) |> neg");
    assertThat(node("y").operands()).containsExactly(node("b"), node("b"));
    assertThat(change.removed()).extracting(Node::name).containsExactly("a", "b");
    assertThat(node("b").origin().sources()).extracting(Source::value).containsExactly("a", "b");
  }

  @Test
  void outputsKeepTheirNamesWhenOlderValuesReplaceThem() {
    graph.replace(Map.of(node("y"), node("b")));
    graph.replace(Map.of(node("z"), node("y")));
    Verifier.verify(graph);
    assertThat(graph.outputs())
        .extracting(Printer::statement)
        .containsExactly("y = neg(a)", "z = identity(y)");
  }

  @Test
  void findsTheOperandThatWouldMakeACycle() {
    assertThat(graph.lateOperand(Map.of(node("b"), Node.call(Binary.ADD, node("a"), node("y")))))
        .isPresent();
    assertThat(graph.lateOperand(Map.of(node("b"), Node.call(Unary.NEG, node("b")))))
        .contains(node("b"));
    assertThat(graph.lateOperand(Map.of(node("b"), Node.call(Unary.NEG, node("x"))))).isEmpty();
  }

  @Test
  void leavesToRunTimeWhatItCannotProve() {
    assertThat(node("y").requirements()).isEmpty();
    assertThat(node("z").requirements())
        .singleElement()
        .satisfies(r -> assertThat(List.of(r.left(), r.right())).hasToString("[n, m]"));
    assertThatThrownBy(
            () -> new Bindings(Map.of("n", 3L, "m", 4L), Map.of(), Map.of()).applyTo(graph))
        .hasMessage(
            "<text>:5:7: add expects shapes that broadcast, but y is f32[3, 2] and other is f32[4, 2]");
  }

  @Test
  void aSymbolDoesNotBroadcastEvenWhenItIsOne() {
    Map<String, Tensor> inputs =
        Map.of("x", Tensor.of(new float[6], 3, 2), "other", Tensor.of(new float[2], 1, 2));
    assertThatThrownBy(() -> Evaluator.run(graph, inputs))
        .hasMessageStartingWith("<text>:5:7: add expects shapes that broadcast");
  }

  @Test
  void bindingsFixSymbolsAndTurnInputsIntoConstants() {
    Bindings bindings =
        new Bindings(
            Map.of(),
            Map.of("x", List.of(1L, 2L)),
            Map.of("other", Tensor.of(new float[] {1, 2}, 1, 2)));
    assertThat(Printer.print(bindings.applyTo(graph)))
        .startsWith("graph g(x: f32[1, 2]) -> (y, z) {\n  param other: f32[1, 2] = [[1, 2]]");
    assertThatThrownBy(() -> new Bindings(Map.of("k", 1L), Map.of(), Map.of()).applyTo(graph))
        .hasMessage("no input has a size named k; there are: m, n");
    assertThatThrownBy(
            () -> new Bindings(Map.of(), Map.of("x", List.of(1L, 3L)), Map.of()).applyTo(graph))
        .hasMessage("input x: expected f32[n, 2], but got the shape [1, 3]");
  }

  @Test
  void walksAChainDeeperThanTheStack() {
    Graph chain = new Graph("chain");
    Node last = chain.add("x", Node.input(TensorType.of(ElementType.F32)));
    for (int i = 0; i < 20_000; i++) {
      last = Node.call(Binary.ADD, last, Node.literal(1));
    }
    chain.addOutput(chain.add("y", last));
    Verifier.verify(chain.copy());
    assertThat(Evaluator.run(chain, Map.of("x", Tensor.scalar(0))))
        .containsEntry("y", Tensor.scalar(20_000));
  }
}
