package dev.ingot.patterns.rule;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.text.SourceText;
import dev.ingot.patterns.rewrite.Driver;
import dev.ingot.tensor.IngotException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RuleLanguageTest {
  private static RuleSet rules(String text) {
    return RuleSet.EMPTY.with(new SourceText("my.pat", text));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          x * y * sigmoid(x) => silu(x) * y        ; mul(mul(sigmoid(a), b), a)  ; silu(a) mul(r.silu, b)
          x * y * sigmoid(x) => silu(x) * y        ; mul(b, mul(a, sigmoid(a)))  ; silu(a) mul(r.silu, b)
          x * sigmoid(x) => silu(x)                ; mul(a, sigmoid(b))          ; sigmoid(b) mul(a, r.sigmoid)
          x - 0.5 => x                             ; sub(0.5, a)                 ; sub(0.5, a)
          x * 0.70710678 => x / 1.4142135          ; mul(a, 0.7071)              ; div(a, 1.4142135)
          x * 2 => x + x                           ; mul(a, 2.00001)             ; mul(a, 2.00001)
          x * 0.5 => x + x                         ; mul(a, 0.500001)            ; mul(a, 0.500001)
          x * 2 => x + x                           ; mul(a, 2.0001)              ; mul(a, 2.0001)
          f:relu|abs(f2:relu(x)) => f2             ; abs(relu(a))                ; relu(a)
          leaky_relu(x, alpha=s) => prelu(x, constant(s)) ; leaky_relu(a, alpha=0.2) ; prelu(a, 0.2)
          leaky_relu(x) => max(x, x * 0.01)        ; leaky_relu(a, alpha=2)      ; leaky_relu(a, alpha=2)
          softmax(x + c:Constant, axis=-1) => softmax(x, axis=-1) ; softmax(add(a, 3), axis=1) ; softmax(a, axis=1)
          k:concat(-x, ...) => k(x * -1, ...)      ; concat(neg(a), b, a, axis=0) ; mul(a, -1) concat(r.mul, b, a, axis=0)
          -x => 0 - x                              ; neg(i)                      ; sub(r.const, i)
          f:Unary(k:Binary) => k |> f              ; tanh(add(a, b))             ; add(a, b) |> tanh
          """)
  void rewrites(String rule, String expression, String expected) {
    Graph graph =
        GraphParser.parse(
            "graph g(a: f32[n, 3], b: f32[n, 3], i: i64[2]) -> (r) { r = " + expression + " }");
    Graph rewritten =
        new Driver(true, Long.MAX_VALUE)
            .run(graph, Stage.SIMPLIFIED, rules("rule it: " + rule).all());
    assertThat(rewritten.work().stream().map(Printer::expression).collect(Collectors.joining(" ")))
        .isEqualTo(expected);
  }

  @Test
  void aRuleWithAPipeFusesAndAnyOtherSimplifies() {
    RuleSet rules =
        rules("rule my-rule-2.b: abs(x) => max(x, neg(x))\n\nrule p: relu(k:Kernel) => k |> relu");
    assertThat(rules.of(Stage.SIMPLIFIED)).map(Rule::name).containsExactly("my-rule-2.b");
    assertThat(rules.of(Stage.FUSED)).map(Rule::place).containsExactly("my.pat:3");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '§',
      textBlock =
          """
          abs(x) -> x                         § 17: expected
          rellu(x) => x                       § 9: unknown op or trait rellu; did you mean relu?
          f:Unery(x) => x                     § 11: unknown op or trait Unery; did you mean Unary?
          relu(x, y) => x                     § 9: relu takes 1 operand, but is given 2
          relu(x) => add(x)                   § 20: add takes 2 operands, but is given 1
          relu(x) => y                        § 20: y is not bound by the pattern
          relu(x) => f(x)                     § 20: f is no op, function, or call that the pattern names
          relu(x) if scalar(z) => x           § 27: z is not bound by the pattern
          relu(x) if small(x) => x            § 20: unknown guard small
          relu(x) if scalar(x, x) => x        § 20: scalar takes a value
          conv(x, w, pad=p) => x              § 20: conv has no attribute pad; did you mean pads?
          conv(x, w, pads=p) => p             § 31: expected a value, but p is an attribute
          conv(x, w, pads=x) => x             § 25: x cannot stand for both a value and an attribute
          relu(x) => clip(x, min=x)           § 32: expected an attribute, but x is a value
          relu(x) => clip(x, min="low")       § 32: min must be a number
          relu(x) => softmax(x)               § 20: softmax needs the attribute axis
          relu(x) => less(x, 0)               § 20: the pattern gives numbers, but the replacement gives bool
          x => x                              § 9: a pattern starts with a call
          relu(Kernel) => 0                   § 14: give this a name, as in k:Kernel
          relu(x) |> abs => x                 § 20: |> belongs in a replacement
          relu(k:Kernel) => k |> add(k)       § 32: mark the place of the value so far
          relu(k:Kernel) => k |> iota(size=1) § 32: iota takes 0 operands
          relu(x) => add(_, x)                § 24: _ is the value so far
          relu(x) => concat(x, ..., axis=0)   § 30: ... is not bound by the pattern
          abs:relu(x) => x                    § 9: this name would shadow the op abs
          f:relu(f:abs(x)) => x               § 16: f names two calls
          """)
  void pointsAtAFault(String rule, String message) {
    assertThatThrownBy(() -> rules("# A comment.\nrule r: " + rule))
        .isInstanceOf(IngotException.class)
        .hasMessageStartingWith("my.pat:2:" + message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          true  ; abs(x) => x                  ; abs(y) => -y
          true  ; f:Unary(x) => x              ; relu(abs(x)) => x
          true  ; x * sigmoid(y) => x          ; sigmoid(a) * a => a
          true  ; conv(x, w, pads=p) => x      ; conv(x, w) => x
          false ; relu(abs(x)) => x            ; f:Unary(x) => x
          false ; x * sigmoid(x) => x          ; a * sigmoid(b) => a
          false ; abs(x) if scalar(x) => x     ; abs(x) => -x
          false ; conv(x, w) => x              ; conv(x, w, pads=p) => x
          false ; x - 1 => x                   ; 1 - x => x
          """)
  void refusesARuleThatCouldNeverBeTried(boolean shadowed, String first, String second) {
    String text = "rule first: " + first + "\nrule second: " + second;
    if (shadowed) {
      assertThatThrownBy(() -> rules(text))
          .hasMessageStartingWith("my.pat:2:6: rule second is shadowed by first (my.pat:1)");
    } else {
      assertThat(rules(text).all()).hasSize(2);
    }
  }

  @Test
  void refusesASecondRuleOfOneName() {
    assertThatThrownBy(
            () ->
                rules("rule a: abs(x) => x")
                    .with(new SourceText("more.pat", "rule a: relu(x) => x")))
        .hasMessageStartingWith("more.pat:1:6: this rule shadows the earlier rule a (my.pat:1)");
  }
}
