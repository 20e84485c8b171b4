package dev.ingot.compiler.viewer;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Names;
import java.util.List;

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

  /** A graph, a symbol, a weight and a near miss that all have this name in theirs. */
  static String named(String name) {
    return """
        graph %1$s(x: f32[%2$s, 2]) -> (%1$s, y) {
          param %3$s: f32[2, 2] = glorot(seed=1)
          %1$s = linear(x, %3$s)
          y = relu(%1$s)
        }
        """
        .formatted(Names.spell(name), Names.spell("n" + name), Names.spell("w" + name));
  }
}
