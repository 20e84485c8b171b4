package dev.ingot.compiler.fuzz;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.limit.Limits;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Small files that ask for much, in ways that a few mutations are unlikely to find. */
class ExcessTest {
  private static final String RELU = "graph g(x: f32[n]) -> (y) { y = relu(x) }";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "param w: f32[40000, 40000] = zeros  y = neg(w)",
        "param w: f32[40000, 40000] = glorot(seed=1)  y = reduce_sum(w, axes=[0, 1])",
        "param w: f32[40000, 40000] = file(\"absent.npy\")  y = neg(w)",
        "param w: f32[20000, 20000] = ones  y = matmul(w, w)",
        "param w: f32[30000, 1] = ones  y = attention(w, w, w)",
        "param w: f32[1, 1, 1] = ones  y = max_pool(w, kernel=[1000000], pads=[999999, 999999])",
        "param w: f32[1, 40000] = ones  y = resize(w, shape=[40000, 1])",
        "param w: f32[2000000000, 0] = zeros  y = reduce_sum(w, axes=[0, 1])",
        "param w: f32[500000, 4000] = glorot(seed=1)  y = mul(linear(reshape(x, shape=[32, 4000]), round_f16(w)), 0.3)",
        "param w: f32[10000000] = ones  y = arg_sort(w, axis=0, size=1)",
        "param w: f32[8000, 8000, 1, 1] = ones  y = conv(conv(x, w), w)",
        "param w: f32[8000, 1, 1] = ones  param k: f32[8000, 8000, 3, 3] = ones  y = mul(conv(x, k), w)"
      })
  void allocatesNoTensorThatAGraphOnlyDeclares(String body) {
    assertCheap(() -> compile("graph g(x: f32[1, 8000, 4, 4]) -> (y) { " + body + " }", ""));
  }

  @ParameterizedTest
  @CsvSource({
    "ConstantOfShape, shape",
    "Expand, one shape",
    "Tile, matrix shape",
    "Range, one many one"
  })
  void allocatesNoTensorThatAnOperatorWouldGenerate(String op, String operands) {
    Path file =
        new OnnxBuilder(17)
            .integers("shape", 40_000, 40_000)
            .initializer("one", Tensor.of(new long[] {1}))
            .initializer("many", Tensor.of(new long[] {2_000_000_000}))
            .initializer("matrix", Tensor.zeros(ElementType.F32, 1, 1))
            .node(op, operands, "huge")
            .node("Neg", "huge", "y")
            .output("y")
            .save(folder.resolve("m.onnx"));
    Node y = assertCheap(() -> Ingot.compile(file)).inspection().graph().outputs().get(0);
    assertThat(y.type().elementCount().value()).isGreaterThan(1_000_000_000);
  }

  /** Each doubling by itself is no larger than its operands. */
  @Test
  void foldsWithinOneBudgetForTheWholeGraph() {
    String doublings = lines(30, i -> "c%d = concat(c%d, c%d, axis=0)".formatted(i + 1, i, i));
    Compilation compiled =
        compile("graph g() -> (c30) { param c0: f32[1] = ones " + doublings + " }", "");
    assertThat(compiled.inspection().graph().work()).hasSizeBetween(4, 8);
    assertThat(compiled.inspection().notices())
        .singleElement()
        .asString()
        .contains("too costly to fold");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "resize(x, shape=[1, 1, 4, 2], mode=\"linear\", antialias=true, scales=[1, 1, 1, 1e-9]) | scales that fit",
        "max_pool(x, kernel=[1, 2000000000], pads=[0, 0, 0, 1999999996]) | pads of at most",
        "avg_pool(x, kernel=[1000000, 1000000], pads=[0, 0, 999996, 999996]) | a padded image of at most",
        "expand(1, shape=[2000000000, 2000000000, 2000000000, 0]) | elements on its other axes"
      })
  void refusesAnAttributeThatAsksForMuch(String call, String cause) {
    assertRefused("graph g(x: f32[1, 1, 4, 4]) -> (y) { y = " + call + " }", "", cause);
  }

  @Test
  void refusesRulesThatEachDoubleTheWork() {
    String rules =
        lines(
            30,
            i ->
                "rule r%d: elu(x, alpha=%d) => elu(elu(x, alpha=%d), alpha=%d)"
                    .formatted(i, i + 1, i + 2, i + 2));
    assertRefused(
        "graph g(x: f32[n]) -> (y) { y = elu(x) }", rules, "has been rewritten more than");
  }

  @Test
  void refusesARuleThatGrowsTheGraphForEver() {
    assertRefused(
        RELU,
        "rule grow: relu(x) => relu(relu(x) + relu(x))",
        "keeps matching its own result: grow");
  }

  @Test
  void refusesAPatternWithTooManyOrders() {
    String pattern = "x";
    for (int level = 0; level < 5; level++) {
      pattern = "max(%s, %s)".formatted(pattern, pattern);
    }
    String graph =
        "graph g(c0: f32[n]) -> (c5) { "
            + lines(5, i -> "c%d = max(c%d, c%d)".formatted(i + 1, i, i))
            + " }";
    // The second rule is compared with the first in every order, too.
    String rules =
        "rule a: %s => x\nrule b: %s => x"
            .formatted(pattern, pattern.replaceFirst("x\\)\\)\\)\\)\\)", "y)))))"));
    assertRefused(graph, rules, "rule a needs more than 200000 comparisons");
  }

  @Test
  void refusesTooManyRules() {
    assertRefused(
        RELU,
        lines(Limits.RULES + 1, i -> "rule r%d: x + %d if scalar(x) => x".formatted(i, i)),
        "at most 1000 rules");
  }

  @Test
  void refusesTooLongAChainOfPostOps() {
    assertRefused(
        RELU.replace("relu(x)", "relu(x)" + " |> neg".repeat(Limits.POST_OPS + 1)),
        "",
        "at most 256 post-ops");
  }

  @Test
  void refusesTooManyWords() {
    assertRefused(",".repeat(Limits.TEXT_TOKENS + 1), "", "1:4000001: a text may have at most");
  }

  @Test
  void suggestsNothingForAnEndlessName() {
    String name = "a".repeat(200_000);
    assertRefused("graph g(%sb: f32[]) -> (%sc) {}".formatted(name, name), "", "is not defined");
  }

  @ParameterizedTest
  @ValueSource(strings = {" * (a%d + b)", " + max(a%d, b - 1)"})
  void refusesASizeThatBlowsUp(String part) {
    assertRefused(
        RELU.replace("[n]", "[n" + lines(500, part::formatted) + "]"),
        "",
        "more than 2000 characters");
  }

  @Test
  void namesTheNodeWhoseStridesOverflowOnAGpu() {
    String graph =
        """
        graph g(x: f32[n, h, w]) -> (y) {
          y = pad(x, pads=[0, 4000000000, 4000000000, 0, 0, 0])
        }""";
    CompileOptions options = CompileOptions.defaults().withTarget("cuda");
    assertThatThrownBy(
            () -> Ingot.compile("g.ir", graph, options).inspection().plan(PlanOptions.defaults()))
        .hasMessageStartingWith("g.ir:2:")
        .hasMessageContaining("64 bits");
  }

  @Test
  void comparesSizesOfManyExtremes() {
    String inputs = lines(50, i -> "x%d: f32[a%d],".formatted(i, i));
    String size = "0" + lines(50, i -> " + min(a%d / 2, 9) - a%d / 3".formatted(i, i));
    assertThat(
            compile("graph g(%s) -> (y) { y = iota(size=%s) }".formatted(inputs, size), "")
                .inspection()
                .graph()
                .outputs()
                .get(0)
                .requirements())
        .hasSize(1);
  }

  /** Returns the result of work that must allocate less than a tensor of real size would. */
  private static Compilation assertCheap(Supplier<Compilation> work) {
    compile(RELU, "");
    ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
    long before = threads.getCurrentThreadAllocatedBytes();
    Compilation result = work.get();
    assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(15 << 20);
    return result;
  }

  private static void assertRefused(String graph, String rules, String cause) {
    assertThatThrownBy(() -> compile(graph, rules))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(cause);
  }

  private static Compilation compile(String graph, String rules) {
    return Ingot.compile(
        GraphParser.parse(graph), CompileOptions.defaults().withPatterns("mine.pat", rules));
  }

  private static String lines(int count, IntFunction<String> line) {
    return IntStream.range(0, count).mapToObj(line).collect(joining("\n"));
  }
}
