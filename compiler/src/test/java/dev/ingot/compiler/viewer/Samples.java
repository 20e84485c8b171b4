package dev.ingot.compiler.viewer;

import static java.util.stream.Collectors.joining;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.plan.PlannedStage;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Names;
import dev.ingot.runtime.PlanStep;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Graphs for the viewer's tests. */
final class Samples {
  /** {@code pre}, {@code sum} and {@code act} fuse. {@code y} cannot join {@code h}, an output. */
  static final String BLOCK =
      """
      graph block(x: f32[n, 8]) -> (h, y) {
        param w: f32[8, 8] = glorot(seed=1)
        param second_weight: f32[8, 8] = glorot(seed=2)
        pre = linear(x, w)
        sum = add(pre, x)
        act = relu(sum)
        unread = exp(act)
        h = linear(act, second_weight)
        y = abs(h)
      }
      """;

  /** Nodes whose names are not those of their values, as in an ONNX model. */
  static final String LABELLED =
      """
      graph labelled(x: f32[n, 8]) -> (h, y) {
        param w: f32[8, 8] = glorot(seed=1)
        g = linear(x, w) as first
        h = linear(g, w) as second
        y = abs(h) as magnitude
      }
      """;

  /** The times of the steps of {@link #grouped}. */
  static final List<Double> MILLIS = List.of(1.0, 6.0, 0.0, 1.0);

  static final List<String> AWKWARD_NAMES =
      List.of(
          "</script><script>document.title='changed'</script>",
          "<!--<script>",
          "<img src=x onerror=\"document.title='changed'\">",
          "a\"b'c&amp;d\\e`f",
          "{{script}} $1",
          "__proto__",
          "constructor",
          "名前 🙂",
          "long".repeat(450));

  private Samples() {}

  static Inspection compile(String text) {
    return Ingot.compile(GraphParser.parse(text), CompileOptions.defaults()).inspection();
  }

  static Inspection compileForGpu(String text) {
    CompileOptions options = CompileOptions.defaults().withTarget("cuda");
    return Ingot.compile(GraphParser.parse(text), options).inspection();
  }

  /** A plan that is written out, so that it has a copy, a group, a view and a slow fallback. */
  static Inspection grouped() {
    Inspection placed =
        compile(
            """
            graph grouped(x: f32[4, 8]) -> (y) {
              param w: f32[8, 8] = glorot(seed=1)
              a = linear(x, w) as first
              b = linear(a, w) as second
              c = linear(b, w) as third
              v = reshape(c, shape=[2, 16]) as flat
              y = softmax(v, axis=1) as last
            }
            """);
    return withSteps(
        placed,
        step("reorder", "jit_reorder", List.of("a"), "layout: `x` is copied for `a`"),
        step("matmul", "ingot_avx2", List.of("a", "b", "c"), "depth-first: `b` stays in cache"),
        step("softmax", "java", List.of("v", "y"), "fallback: no kernel takes `y`"),
        step("reorder", "jit_reorder", List.of("y"), "layout: outputs are row-major"));
  }

  static Inspection withSteps(Inspection placed, PlanStep... steps) {
    return placed.withPlan(new PlannedStage("avx2 with 1 thread", Map.of(), List.of(steps)));
  }

  static PlanStep step(String kind, String implementation, List<String> nodes, String reason) {
    return new PlanStep(
        nodes.get(nodes.size() - 1),
        kind,
        implementation,
        List.of(),
        "f32[4, 8]",
        0,
        0,
        nodes,
        List.of(reason),
        reason.startsWith("fallback"));
  }

  /**
   * A chain of residual layers, each of four nodes: {@code aN}, {@code bN}, {@code cN}, {@code vN}.
   */
  static String tower(int layers) {
    StringBuilder text = new StringBuilder("graph tower(v0: f32[n, 8]) -> (v" + layers + ") {\n");
    text.append("  param w: f32[8, 8] = glorot(seed=1)\n");
    for (int i = 1; i <= layers; i++) {
      text.append("  a%d = linear(v%d, w)\n".formatted(i, i - 1))
          .append("  b%d = relu(a%d)\n".formatted(i, i))
          .append("  c%d = linear(b%d, w)\n".formatted(i, i))
          .append("  v%d = add(c%d, v%d)\n".formatted(i, i, i - 1));
    }
    return text.append("}\n").toString();
  }

  /** A tall graph that ends in one linear layer with these post-ops, named {@code p0} and so on. */
  static String chainAfterTower(String... ops) {
    String chain =
        IntStream.range(0, ops.length)
            .mapToObj(i -> "  p%d = %s(%s)\n".formatted(i, ops[i], i == 0 ? "q" : "p" + (i - 1)))
            .collect(joining("", "  q = linear(v8, w)\n", "}\n"));
    return tower(8).replace("-> (v8)", "-> (p" + (ops.length - 1) + ")").replace("}\n", chain);
  }

  /** A wide graph, whose branches each have one near miss. */
  static String fan(int branches) {
    StringBuilder outputs = new StringBuilder();
    StringBuilder body = new StringBuilder();
    for (int i = 0; i < branches; i++) {
      outputs.append("%sh%d, y%d".formatted(i == 0 ? "" : ", ", i, i));
      body.append("  param w%d: f32[8, 8] = glorot(seed=%d)\n".formatted(i, i))
          .append("  h%d = linear(x, w%d)\n".formatted(i, i))
          .append("  y%d = abs(h%d)\n".formatted(i, i));
    }
    return "graph fan(x: f32[n, 8]) -> (" + outputs + ") {\n" + body + "}\n";
  }

  /** A graph, a symbol, a weight and a near miss that all have this name in theirs. */
  static String named(String name) {
    return """
        graph %1$s(x: f32[%2$s, 2]) -> (%1$s, y) {
          param %3$s: f32[2, 2] = glorot(seed=1)
          %1$s = linear(x, %3$s)
          y = relu(%1$s)
        }
        """
        .formatted(Names.print(name), Names.print("n" + name), Names.print("w" + name));
  }
}
