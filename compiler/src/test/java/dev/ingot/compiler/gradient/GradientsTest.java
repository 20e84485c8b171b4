package dev.ingot.compiler.gradient;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.ElementwiseOps;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.autodiff.Gradients;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Pruning;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class GradientsTest {
  /** Inputs, and a result that is differentiated for all of them that are floats. */
  private static final List<String> CASES =
      """
      a: f32[n, 4], w: f32[3, 4], b: f32[3] ; linear(a, w, b)
      a: f32[2, n, 4], w: f32[3, 4], b: f32[3] ; linear(a, w, b)
      a: f32[4], w: f32[3, 4] ; linear(a, w)
      a: f32[4, n], w: f32[3, 4], c: f32[3] ; linear(a, w, x_perm=[1, 0]) |> add(_, c) |> tanh
      a: f32[2, n, 4], b: f32[4, 2] ; matmul(a, b)
      a: f32[2, 1, n, 4], b: f32[3, 4, 2] ; matmul(a, b)
      q: f32[2, n, 4], k: f32[2, 5, 4], v: f32[2, 5, 2], m: f32[5] ; attention(q, k, v, m, scale=0.7)
      q: f32[2, n, 4], k: f32[2, 5, 4], v: f32[2, 5, 2], m: bool[n, 5] ; attention(q, k, v, m, fill=-1)
      q: f32[4, n, 4], k: f32[2, 5, 4], v: f32[2, 5, 2], m: f32[5] ; attention(q, k, v, m, softcap=0.8, causal=true, window=3, nan_to_zero=true)
      x: f32[2, n, 6], c: f32[n, 4], s: f32[n, 4] ; rotary(x, c, s)
      x: f32[2, n, 4], c: f32[4], s: f32[n, 4] ; rotary(x, c, s, interleaved=true)
      x: f32[n, 2, h, 5], w: f32[3, 2, 3, 3], b: f32[3] ; conv(x, w, b, pads=[1, 1, 1, 1])
      x: f32[2, 4, h, 5], w: f32[6, 2, 3, 2] ; conv(x, w, strides=[2, 2], groups=2, pads=[0, 1, 0, 0])
      x: f32[1, 3, h], w: f32[3, 1, 2] ; conv(x, w, dilations=[2], strides=[3], groups=3, pads=[4, 3])
      x: f32[1, 2, 3, 3, 3], w: f32[2, 2, 2, 1, 2] ; conv(x, w)
      x: f32[2, 3, h, 4], w: f32[2, 3, 1, 1] ; conv(x, w, strides=[2, 2])
      x: f32[n, 2, 3, 2], w: f32[2, 3, 2, 2], b: f32[3] ; conv_transpose(x, w, b, strides=[2, 2])
      x: f32[1, 4, n, 3], w: f32[4, 1, 3, 2] ; conv_transpose(x, w, strides=[2, 1], dilations=[1, 2], groups=2, pads=[1, -1, -1, 1])
      x: f32[n, 2, h, 4] ; max_pool(x, kernel=[2, 2], strides=[2, 2])
      x: f32[1, 2, h, 5] ; max_pool(x, kernel=[3, 2], strides=[2, 1], dilations=[1, 2], pads=[1, 0, 1, 1])
      x: f32[1, 2, 3, 3, 3] ; max_pool(x, kernel=[2, 2, 2])
      x: f32[2, 2, h, 5] ; avg_pool(x, kernel=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1])
      x: f32[1, 2, h, 5] ; avg_pool(x, kernel=[3, 3], pads=[1, 1, 2, 2], counted_pads=[1, 1, 1, 2])
      x: f32[1, 3, h] ; avg_pool(x, kernel=[2], dilations=[2], pads=[1, 1])
      x: f32[1, 2, h, 3] ; resize(x, shape=[1, 2, 2 * h, 6], scales=[1, 1, 2, 2], coordinates="asymmetric", rounding="floor")
      x: f32[3, 4] ; resize(x, shape=[3, 4], scales=[1.3, 1.2], mode="linear")
      x: f32[3, h] ; resize(x, shape=[3, 2 * h], scales=[1.3, 2], mode="linear")
      x: f32[5, 4] ; resize(x, shape=[2, 6], scales=[0.5, 1.7], mode="linear", coordinates="align_corners")
      x: f32[n, 5, 4] ; resize(x, shape=[n, 3, 7], mode="cubic")
      x: f32[4, 5] ; resize(x, shape=[3, 3], mode="linear", coordinates="tf_crop_and_resize", region=[0.2, 0.5, 0.9, 1.4], extrapolation=2)
      x: f32[n, 4, 2] ; softmax(x, axis=1)
      x: f32[n, 4] ; log_softmax(x, axis=1)
      x: f32[n, 5], s: f32[5], b: f32[5] ; layer_norm(x, s, b)
      x: f32[n, 5] ; layer_norm(x, epsilon=0.1)
      x: f32[n, 5], s: f32[5] ; rms_norm(x, s)
      x: f32[n, 2, 3] ; reduce_sum(x, axes=[0, 2])
      x: f32[n, 2, 3] ; reduce_mean(x, axes=[0])
      x: f32[n, 4] ; reduce_max(x, axes=[1])
      x: f32[n, 4] ; reduce_min(x, axes=[0])
      x: f32[n, 3] ; reduce_prod(x, axes=[1])
      x: f32[n, 4] ; cum_sum(x, axis=0)
      a: f32[n, 2], b: f32[h, 2] ; concat(a, b, a, axis=0)
      x: f32[n, 6] ; transpose(reshape(identity(x), shape=[2, n, 3]), perm=[1, 2, 0])
      x: f32[n, 1] ; expand(sync(cast(x, type="f32")), shape=[2, n, 3])
      x: f32[h, 2] ; slice(x, axis=0, start=1, size=h - 3)
      x: f32[2, h] ; slice(x, axis=1, start=h - 1, size=3, step=-2)
      x: f32[n, 2], f: f32[1] ; pad(x, f, pads=[1, 0, 2, 1])
      x: f32[n, 3] ; pad(x, pads=[2, 0, 1, 4], mode="reflect")
      x: f32[2, 3, 2], i: i64[n, 2] ; gather(x, i, axis=1)
      a: f32[n, 1], b: f32[4] ; where(less(a, b), a, b)
      x: f32[n, 2], t: f32[n, 2] ; sigmoid_cross_entropy(x, t)
      x: f32[n, 2], t: f32[2] ; squared_error(x, t)
      x: f32[n, 3], t: i64[n] ; softmax_cross_entropy(x, t)
      x: f32[2, n, 4], t: i64[2, n, 1] ; softmax_cross_entropy(x, cast(t, type="f32"))
      x: f32[9] ; clip(x, min=-0.5, max=1)
      x: f32[9] ; clip(x, min=0)
      x: f32[9] ; elu(x, alpha=0.3)
      x: f32[9] ; swish(x, alpha=1.7)
      x: f32[24] ; hardswish(mul(x, 2))
      x: f32[24] ; hardsigmoid(mul(x, 2))
      """
          .lines()
          .toList();

  private static final Map<String, Dim> SIZES = Map.of("n", Dim.of(3), "h", Dim.of(6));

  private static Stream<String> cases() {
    Stream<String> unary =
        ElementwiseOps.all()
            .filter(op -> op != Unary.ROUND_F16 && op != Unary.ROUND_BF16)
            .map(
                op ->
                    "x: f32[n, 4] ; add(x, %s(%s))"
                        .formatted(
                            op.mnemonic(), ElementwiseOps.needsFractions(op) ? "sigmoid(x)" : "x"));
    Stream<String> binary =
        Stream.of(Binary.values())
            .filter(op -> op.has(Trait.BINARY))
            .map(
                op ->
                    "a: f32[n, 1], b: f32[4] ; add(b, %s(%s, %s))"
                        .formatted(
                            op.mnemonic(),
                            op == Binary.POW ? "exp(a)" : "a",
                            Set.of(Binary.DIV, Binary.MOD, Binary.REM).contains(op)
                                ? "exp(b)"
                                : "b"));
    return Stream.of(CASES.stream(), unary, binary).flatMap(cases -> cases);
  }

  /** The sine makes each element of the result count differently. */
  private static Gradients differentiate(String text) {
    String[] parts = text.split(" ; ");
    Graph graph =
        GraphParser.parse(
            "graph g(%s) -> (loss) {\n y = %s\n loss = sin(y)\n}".formatted(parts[0], parts[1]));
    return Gradients.of(
        graph,
        "loss",
        graph.inputs().stream()
            .filter(input -> input.type().element() == ElementType.F32)
            .map(Node::name)
            .toList());
  }

  /** No two floats are equal, and none is near a number at which some function has a kink. */
  private static Map<String, Tensor> inputs(Graph graph) {
    Random random = new Random(1);
    Map<String, Tensor> inputs = new LinkedHashMap<>();
    for (Node input : graph.inputs()) {
      Tensor tensor = Tensor.zeros(input.type().element(), input.type().substitute(SIZES).sizes());
      List<Integer> order =
          new ArrayList<>(IntStream.range(0, Math.max(80, tensor.elementCount())).boxed().toList());
      Collections.shuffle(order, random);
      for (int i = 0; i < tensor.elementCount(); i++) {
        double level = (order.get(i) - order.size() / 2 + 0.3 + 0.2 * inputs.size() % 0.5) * 0.05;
        tensor.setDouble(
            i,
            tensor.elementType() == ElementType.F32
                ? level * Math.min(1, 80.0 / order.size())
                : random.nextInt(3));
      }
      inputs.put(input.name(), tensor);
    }
    return inputs;
  }

  @ParameterizedTest
  @MethodSource("cases")
  void agreesWithFiniteDifferences(String text) {
    Gradients backward = differentiate(text);
    Graph graph = backward.graph();
    assertThat(Printer.print(GraphParser.parse(Printer.print(graph))))
        .isEqualTo(Printer.print(graph));
    Map<String, Tensor> inputs = inputs(graph);
    Map<String, Tensor> outputs = new HashMap<>(Evaluator.run(graph, inputs));
    Graph forward = Pruning.to(graph, graph.inputs(), graph.outputs().subList(0, 1));
    assertThat(backward.outputs()).isNotEmpty();
    inputs.forEach(
        (name, x) -> {
          // An input without a gradient must have no slope.
          Tensor gradient =
              outputs.getOrDefault(
                  backward.outputs().get(name), Tensor.zeros(ElementType.F32, x.shape()));
          assertThat(gradient.shape()).isEqualTo(x.shape());
          int count = outputs.get("loss").elementCount();
          for (int i = 0;
              x.elementType() == ElementType.F32 && i < x.elementCount();
              i += 1 + x.elementCount() / 24) {
            double slope = slope(forward, inputs, x, i);
            assertThat(gradient.getDouble(i) * count)
                .as("%s[%d]", name, i)
                .isCloseTo(slope, within(2e-3 * (1 + Math.abs(slope))));
          }
        });
  }

  /** Its slope is 0 almost everywhere, but PyTorch too passes a gradient through such a cast. */
  @ParameterizedTest
  @ValueSource(strings = {"round_f16", "round_bf16"})
  void passesAGradientStraightThroughARoundingTo16Bits(String rounding) {
    Gradients backward = differentiate("x: f32[1] ; %s(x)".formatted(rounding));
    Map<String, Tensor> outputs =
        Evaluator.run(backward.graph(), Map.of("x", Tensor.of(new float[] {1.0001f}, 1)));
    assertThat(outputs.get(backward.outputs().get("x")).getDouble(0))
        .isCloseTo(Math.cos(1), within(1e-6));
  }

  /** Returns the slope of the sum of the loss along one element. */
  private static double slope(Graph forward, Map<String, Tensor> inputs, Tensor x, int index) {
    double middle = x.getDouble(index);
    double rise = 0;
    double run = 0;
    for (int sign : new int[] {1, -1}) {
      x.setDouble(index, middle + sign / 512.0);
      Tensor loss = Evaluator.run(forward, inputs).get("loss");
      rise += sign * IntStream.range(0, loss.elementCount()).mapToDouble(loss::getDouble).sum();
      run += sign * x.getDouble(index);
    }
    x.setDouble(index, middle);
    return rise / run;
  }

  /** All cases make one graph, since each compilation takes a while. */
  @Test
  void compilesToWhatTheEvaluatorGives() {
    Graph all = new Graph("all");
    Map<String, Tensor> inputs = new HashMap<>();
    for (String text : cases().filter(text -> !text.contains("sync")).toList()) {
      Graph graph = differentiate(text).graph();
      String prefix = text + ": ";
      Map<Node, Node> copies = new HashMap<>();
      for (Node node : graph.nodes()) {
        Node copy = node.withOperands(node.operands().stream().map(copies::get).toList());
        copies.put(node, node.isLiteral() ? copy : all.add(prefix + node.name(), copy));
      }
      graph.outputs().forEach(output -> all.addOutput(copies.get(output)));
      inputs(graph).forEach((name, tensor) -> inputs.put(prefix + name, tensor));
    }
    Models.assertClose(
        Evaluator.run(all, inputs),
        Models.run(Ingot.compile(all, CompileOptions.defaults()), inputs),
        "all cases");
  }

  @Test
  void takesTheProductOfTheOtherFactorsWhereSomeAreZero() {
    Gradients backward =
        Gradients.of(
            GraphParser.parse("graph g(x: f32[2, 3]) -> (y) { y = reduce_prod(x, axes=[1]) }"),
            "y",
            List.of("x"));
    assertThat(
            Evaluator.run(
                    backward.graph(), Map.of("x", Tensor.of(new float[] {2, 0, 3, 0, 5, 0}, 2, 3)))
                .get("x.grad")
                .toFloatArray())
        .containsExactly(0, 3, 0, 0, 0, 0);
  }

  @Test
  void namesEveryOpWithoutAGradient() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[1, 1, 2], i: i64[1, 1, 2]) -> (y) {
              a = gather_elements(x, i, axis=2)
              b = gather_elements(a, i, axis=2)
              param zero: u8[] = 3
              y = add(b, dequantize(quantize(x, 0.1, zero), 0.1, zero))
            }
            """);
    assertThatThrownBy(() -> Gradients.of(graph, "y", List.of("x")))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("quantisation has no gradient, but y.dequantize lies between")
        .hasMessageContaining(
            ":2:7: gather_elements has no gradient, but a and 1 more lie between");
  }

  @ParameterizedTest
  @CsvSource({
    "y, z, graph g has no value z",
    "y, i, only f32 has a gradient",
    "y, y, y is computed"
  })
  void refusesWhatCannotBeTrained(String loss, String target, String message) {
    Graph graph =
        GraphParser.parse(
            "graph g(x: f32[2], u: f32[2], i: i64[2]) -> (y) { y = add(x, floor(u)) }");
    assertThatThrownBy(() -> Gradients.of(graph, loss, List.of(target)))
        .hasMessageContaining(message);
  }

  @Test
  void leavesOutWhatHasNoEffectOnTheLoss() {
    Graph graph =
        GraphParser.parse(
            "graph g(x: f32[2], u: f32[2], v: f32[2]) -> (y) { y = add(x, floor(u)) }");
    assertThat(Gradients.of(graph, "y", List.of("x", "u", "v")).outputs())
        .isEqualTo(Map.of("x", "x.grad"));
  }

  @ParameterizedTest
  @ValueSource(floats = {-1, 3, 0.5f})
  void refusesALabelThatIsNoClass(float label) {
    Compilation compiled =
        Models.compile(
            "graph g(x: f32[1, 3], t: f32[1]) -> (y) { y = softmax_cross_entropy(x, t) }");
    assertThatThrownBy(
            () ->
                Models.run(
                    compiled,
                    Map.of(
                        "x",
                        Tensor.zeros(ElementType.F32, 1, 3),
                        "t",
                        Tensor.of(new float[] {label}, 1))))
        .hasMessage("node y: the label " + label + " is no class from 0 to 2");
  }
}
