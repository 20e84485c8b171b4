package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeFalse;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.compiler.flag.CompileFlag;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.primitive.PrimitiveLibrary.Bf16;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PrecisionTest {
  private static final CompileOptions BF16 = Models.CHECKED.withPrecision(Precision.BF16);

  private static final String BLOCK =
      """
      graph g(x: f32[1, 32, 8, 8]) -> (y) {
        param w: f32[32, 32, 3, 3] = glorot(seed=1)
        param b: f32[32] = glorot(seed=2)
        r = tanh(conv(x, w, b, pads=[1, 1, 1, 1]))
        h = relu(conv(r, w, b, pads=[1, 1, 1, 1]))
        y = relu(add(conv(h, w, pads=[1, 1, 1, 1]), r))
      }""";

  @AfterEach
  void stopEmulating() {
    System.clearProperty(HostLibrary.EMULATE_BF16);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        BLOCK,
        """
        graph g(x: f32[2, 20, 48]) -> (y, h) {
          param w: f32[48, 48] = glorot(seed=1)
          param b: f32[48] = glorot(seed=2)
          h = gelu(linear(linear(x, w), w, b))
          y = add(linear(linear(h, w), w, b), x)
        }""",
        """
        graph g(x: f32[1, 16, 64]) -> (y) {
          param w: f32[64, 64] = glorot(seed=1)
          heads = transpose(reshape(linear(x, w), shape=[1, 16, 4, 16]), perm=[0, 2, 1, 3])
          y = attention(heads, heads, heads, scale=0.25)
        }""",
        """
        graph g(x: f32[1, 32, 9, 9]) -> (y) {
          param w: f32[32, 32, 1, 1] = glorot(seed=1)
          param d: f32[32, 1, 3, 3] = glorot(seed=2)
          h = conv(conv(x, w), d, groups=32, strides=[2, 2])
          y = conv(slice(conv(h, w), axis=2, start=1, size=2), w)
        }"""
      })
  void roundsFactorsAndStaysClose(String text) {
    emulate();
    Graph graph = GraphParser.parse(text);
    Map<String, Tensor> inputs = inputs(graph);
    Map<String, Tensor> exact = Evaluator.run(graph, inputs);
    Models.run(Ingot.compile(graph, BF16), inputs)
        .forEach(
            (name, rounded) -> {
              assertThat(new Tolerance.Cosine(0.9999).mismatch(exact.get(name), rounded)).isEmpty();
              assertThat(Tolerance.standard().mismatch(exact.get(name), rounded)).isPresent();
            });
  }

  @Test
  void convertsOnlyWhatAnotherStepNeedsAsFloats() {
    emulate();
    List<PlanStep> steps = plan(BF16);
    assertThat(steps).filteredOn(step -> step.kind().equals("conv")).hasSize(3);
    assertThat(steps)
        .filteredOn(step -> step.postOps().contains("to_bf16"))
        .extracting(step -> step.node() + " " + step.kind())
        .containsExactly("r reorder", "h reorder", "h conv");
  }

  @Test
  void isOffByDefault() {
    emulate();
    assertThat(plan(Models.CHECKED)).noneMatch(step -> step.postOps().contains("to_bf16"));
  }

  @Test
  void changesNothingOnAProcessorWithoutIt() {
    assumeFalse(new HostLibrary().bf16() != Bf16.NONE);
    List<PlanStep> steps = plan(BF16);
    assertThat(steps)
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("reasons")
        .isEqualTo(plan(Models.CHECKED));
    assertThat(steps)
        .filteredOn(step -> step.kind().equals("conv"))
        .isNotEmpty()
        .allSatisfy(
            step ->
                assertThat(step.reasons())
                    .anyMatch(reason -> reason.startsWith("bf16: stays in f32")));
  }

  @Test
  void isPartOfTheTextUnlessAnOptionOverridesIt() {
    String text = Printer.print(Ingot.compile(GraphParser.parse(BLOCK), BF16).inspection().graph());
    assertThat(text).contains("-> (y) precision=\"bf16\" {");
    Graph parsed = GraphParser.parse(text);
    assertThat(parsed.precision()).isEqualTo(Precision.BF16);
    CompileOptions floats =
        CompileFlag.PRECISION.apply(CompileOptions.defaults(), "f32", Path.of(""));
    assertThat(Ingot.compile(parsed, floats).inspection().graph().precision())
        .isEqualTo(Precision.F32);
  }

  @Test
  void refusesAnUnknownPrecision() {
    assertThatThrownBy(() -> CompileFlag.PRECISION.apply(BF16, "f8", Path.of("")))
        .hasMessageStartingWith("--precision f8: expected one of [f32, bf16");
    assertThatThrownBy(() -> GraphParser.parse(BLOCK.replace("(y) {", "(y) precision=\"f8\" {")))
        .hasMessageContaining("1:47: the precisions are [f32, bf16");
  }

  private static void emulate() {
    System.setProperty(HostLibrary.EMULATE_BF16, "true");
    assumeTrue(new HostLibrary().bf16() != Bf16.NONE, "oneDNN has bf16 only with AVX-512");
  }

  private static List<PlanStep> plan(CompileOptions options) {
    Graph graph = GraphParser.parse(BLOCK);
    try (Model model = Ingot.compile(graph, options).load()) {
      return model.plan(inputs(graph));
    }
  }

  private static Map<String, Tensor> inputs(Graph graph) {
    return SampleInputs.complete(graph, Map.of(), Bindings.NONE);
  }
}
