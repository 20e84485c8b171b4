package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.inspect.Kernel;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Whole graphs, from their text to the results of their generated class. */
class CompiledModelTest {
  private final RandomTensors random = new RandomTensors(1);

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          a dead intermediate   ; true  ; y    ; r = tanh(conv(x, v)) y = add(conv(x, w), r)
          an input              ; false ; y    ; y = add(conv(tanh(x), w), x)
          a view of an input    ; false ; y    ; y = add(conv(tanh(x), w), transpose(x, perm=[0, 1, 3, 2]))
          an output             ; false ; y, r ; r = tanh(conv(x, v)) y = add(conv(x, w), r)
          viewed by an output   ; false ; y, o ; r = tanh(conv(x, v)) o = reshape(r, shape=[-1]) y = add(conv(x, w), r)
          the kernel's source   ; false ; y    ; r = tanh(conv(x, v)) y = add(conv(r, w), r)
          read later            ; false ; y    ; r = tanh(conv(x, v)) y = mul(conv(add(conv(x, w), r), v), r)
          a parameter           ; false ; y    ; param p: f32[1, 16, 6, 6] = glorot(seed=3) y = add(conv(x, w), p)
          """)
  void sumsInPlaceOnlyIntoWhatNobodyNeeds(
      String addend, boolean inPlace, String outputs, String body) {
    String text =
        "graph g(x: f32[1, 16, 6, 6]) -> (%s) { param w: f32[16, 16, 1, 1] = glorot(seed=1) param v: f32[16, 16, 1, 1] = glorot(seed=2) %s }"
            .formatted(outputs, body);
    Map<String, Tensor> inputs = Map.of("x", random.next(ElementType.F32, 1, 16, 6, 6));
    Map<String, Tensor> expected = Evaluator.run(GraphParser.parse(text), inputs);
    try (Model model = Models.compile(text).load()) {
      assertThat(model.plan(inputs).stream().anyMatch(PlanStep::sumsInPlace))
          .as(addend)
          .isEqualTo(inPlace);
      Models.assertClose(expected, model.run(inputs), "the first call");
      Models.assertClose(expected, model.run(inputs), "the second call");
    }
  }

  @Test
  void channelsLastNetworkKeepsNoTransposition() {
    String text =
        """
        graph g(x: f32[n, h, w, 4]) -> (y) {
          param mean: f32[4] = [0.1, 0.2, 0.3, 0.4]
          param w1: f32[4, 4, 3, 3] = glorot(seed=1)
          param w2: f32[4, 4, 1, 1] = glorot(seed=2)
          first = sub(transpose(x, perm=[0, 3, 1, 2]), reshape(mean, shape=[4, 1, 1]))
          a = relu(add(transpose(conv(first, w1, pads=[1, 1, 1, 1]), perm=[0, 2, 3, 1]), mean))
          b = add(transpose(conv(transpose(a, perm=[0, 3, 1, 2]), w2), perm=[0, 2, 3, 1]), a)
          c = max_pool(transpose(b, perm=[0, 3, 1, 2]), kernel=[2, 2], strides=[2, 2])
          y = transpose(add(conv(c, w2), c), perm=[0, 2, 3, 1])
        }""";
    Compilation compiled = Models.compile(text);
    assertThat(compiled.inspection().graph().work())
        .map(node -> new Kernel(node).op())
        .containsExactly("sub", "conv", "conv", "max_pool", "conv");
    try (Model model = compiled.load()) {
      for (long[] shape : new long[][] {{1, 6, 6, 4}, {3, 5, 9, 4}, {0, 4, 4, 4}}) {
        Map<String, Tensor> inputs = Map.of("x", random.next(ElementType.F32, shape));
        Models.assertClose(
            Evaluator.run(GraphParser.parse(text), inputs),
            model.run(inputs),
            "one class for all shapes");
      }
    }
  }

  @Test
  void checksOnEntryWhatInferenceCouldNotProve() {
    String text = "graph g(a: f32[n], b: f32[m], c: f32[2 * n]) -> (y) { y = add(a, b) }";
    try (Model model = Models.compile(text).load()) {
      assertThat(model.run(vectors(3, 3, 6)).get("y").shape()).containsExactly(3);
      assertThatThrownBy(() -> model.run(vectors(3, 4, 6)))
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith(
              "node y: add expects shapes that broadcast, but a is f32[n] and b is f32[m]");
      assertThatThrownBy(() -> model.run(vectors(3, 3, 5)))
          .hasMessageStartingWith("input c: axis 0 of f32[2 * n] is not 2 * n");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          y = relu(expand(b, shape=[n]))                           ; node y.expand: expand expects
          y = slice(a, axis=0, start=m, size=n)                    ; node y: slice expects
          y = reshape(reshape(b, shape=[-1, 4]), shape=[m])        ; node y.reshape: reshape expects
          y = slice(b, axis=0, size=m / k)                         ; a size cannot be computed
          """)
  void refusesTheSizesThatTheOriginalGraphWould(String body, String message) {
    try (Model model =
        Models.compile("graph g(a: f32[n], b: f32[m], c: f32[k]) -> (y) {" + body + "}").load()) {
      assertThatThrownBy(() -> model.run(vectors(1, 5, 0)))
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith(message);
    }
  }

  @Test
  void scoresWithALoss() {
    String text =
        "graph g(a: f32[n], b: f32[n], c: f32[m]) -> (y) { y = sigmoid_cross_entropy(a, b) }";
    Map<String, Tensor> inputs = vectors(5, 5, 0);
    Models.assertClose(
        Evaluator.run(GraphParser.parse(text), inputs),
        Models.run(Models.compile(text), inputs),
        text);
  }

  @Test
  void splitsALargeGraphAcrossClasses() {
    Graph graph = new Graph("large");
    Node x = graph.add("x", Node.input(TensorType.of(ElementType.F32, 3)));
    Node first = graph.add("first", Node.call(Unary.TANH, x));
    Node last = first;
    for (int i = 0; i < 3000; i++) {
      last =
          graph.add(
              "v" + i,
              i % 2 == 0 ? Node.call(Binary.ADD, last, first) : Node.call(Unary.TANH, last));
      if (i % 10 == 0) {
        graph.addOutput(last);
      }
    }
    Compilation compiled = Ingot.compile(graph, CompileOptions.defaults());
    assertThat(compiled.source()).contains("class Part2");
    Map<String, Tensor> inputs = Map.of("x", random.next(ElementType.F32, 3));
    Models.assertClose(Evaluator.run(graph, inputs), Models.run(compiled, inputs), "a large graph");
  }

  @Test
  void refusesByNameWhatTheHostCannotRun() {
    for (String body :
        List.of(
            "y = relu(x) @cuda:0",
            "table t: f32[2] y = embedding_bag(t, transpose(keys, perm=[1, 0]), combine=\"sum\")")) {
      Compilation compiled =
          Models.compile("graph g(x: f32[n], keys: u64[n, 3]) -> (y) {\n" + body + "}");
      assertThatThrownBy(compiled::load)
          .isInstanceOf(IngotException.class)
          .hasMessageStartingWith("<text>:2:");
    }
  }

  private Map<String, Tensor> vectors(int a, int b, int c) {
    return Map.of(
        "a",
        random.next(ElementType.F32, a),
        "b",
        random.next(ElementType.F32, b),
        "c",
        random.next(ElementType.F32, c));
  }
}
