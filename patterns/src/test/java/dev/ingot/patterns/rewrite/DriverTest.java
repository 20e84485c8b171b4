package dev.ingot.patterns.rewrite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.SourceText;
import dev.ingot.patterns.Remark;
import dev.ingot.patterns.UnsoundRewriteException;
import dev.ingot.patterns.rule.RuleSet;
import dev.ingot.tensor.IngotException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DriverTest {
  private final Driver driver = new Driver(true, Long.MAX_VALUE);

  private Graph run(String rules, String body) {
    Graph graph = GraphParser.parse("graph g(x: f32[n, 2], i: i64[3]) -> (y) {\n" + body + "}");
    return driver.run(
        graph, Stage.SIMPLIFIED, RuleSet.EMPTY.with(new SourceText("my.pat", rules)).all());
  }

  @Test
  void recordsARewriteWithItsRuleAndSources() {
    run("\nrule twice: -(-x) => x * 1", "a = neg(x) y = neg(a)");
    Remark remark = driver.remarks().get(0);
    assertThat(remark.place()).isEqualTo("my.pat:2");
    assertThat(remark.reason()).isEqualTo("`a` and `y` become mul(x, 1)");
    assertThat(remark.origin().sources()).map(Source::node).containsExactly("a", "y");
  }

  @Test
  void leavesTheGivenGraphAsItIs() {
    Graph graph = GraphParser.parse("graph g(x: f32[2]) -> (y) { y = mul(x, sigmoid(x)) }");
    String before = Printer.print(graph);
    assertThat(driver.run(graph, Stage.SIMPLIFIED, RuleSet.builtIn().all()).work()).hasSize(1);
    assertThat(Printer.print(graph)).isEqualTo(before);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          for negative values   ; abs(x) => x                        ; y = abs(x)
          for large values      ; relu(x) => clip(x, min=0, max=6)   ; y = relu(x)
          by a little           ; gelu(x) => gelu_tanh(x)            ; y = gelu(x)
          only as NaN           ; abs(x) => sqrt(x) * sqrt(x)        ; y = abs(x)
          in its order          ; x - y => y + -x                    ; y = sub(x, relu(x))
          for negative integers ; abs(x) => x                        ; y = abs(i)
          in a large kernel     ; clip(k:Kernel, min=0, max=6) => k |> relu ; param w: f32[2, 2] = glorot(seed=1) y = clip(linear(expand(x, shape=[999, n, 2]), w), min=0, max=6)
          at one size alone     ; linear(x, w, b) => linear(x, w)    ; param w: f32[1, 100] = ones param b: f32[1] = ones y = linear(transpose(x, perm=[1, 0]), w, b)
          in a kernel           ; tanh(k:Kernel) => k |> sigmoid     ; param w: f32[3, 2] = glorot(seed=1) y = tanh(linear(x, w))
          """)
  void namesARuleThatIsWrong(String how, String rule, String body) {
    assertThatThrownBy(() -> run("rule wrong: " + rule, body), how)
        .isInstanceOf(UnsoundRewriteException.class)
        .hasMessageStartingWith("my.pat:1: rule wrong changes the result of `y` (<text>:2:");
  }

  @Test
  void findsSizesThatSuitWhatItChecks() {
    String body = "y = abs(slice(x, axis=0, start=20, size=2))";
    assertThatThrownBy(() -> run("rule wrong: abs(s:slice(x)) => s", body))
        .isInstanceOf(UnsoundRewriteException.class);
  }

  @Test
  void saysSoWhenItCouldNotCheck() {
    run("rule wrong: abs(s:slice(x)) => s", "y = abs(slice(x, axis=0, start=9999, size=2))");
    assertThat(driver.remarks().get(0).reason()).endsWith("(unchecked: no trial input suits it)");
  }

  @Test
  void namesRulesThatUndoEachOther() {
    assertThatThrownBy(
            () ->
                run(
                    "rule out: silu(x) => x * sigmoid(x)\nrule in: x * sigmoid(x) => silu(x)",
                    "y = silu(x)"))
        .isInstanceOf(IngotException.class)
        .hasMessageEndingWith("these rules keep undoing each other: in (my.pat:2), out (my.pat:1)");
  }

  @Test
  void namesARuleThatGrowsWithoutEnd() {
    assertThatThrownBy(() -> run("rule grow: abs(x) => max(abs(x), abs(abs(x)))", "y = abs(x)"))
        .hasMessageEndingWith("this rule keeps matching its own result: grow (my.pat:1)");
  }
}
