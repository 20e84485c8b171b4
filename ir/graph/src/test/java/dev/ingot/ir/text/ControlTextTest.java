package dev.ingot.ir.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ControlTextTest {
  /** Appends each row of x whose sum is positive, and stacks all sums. */
  private static final String FILTER =
      """
      graph filter(x: f32[n, 2]) -> (kept, sums) {
        param none: f32[0] = zeros

        kept: f32[k], sums: f32[n] = loop i < n carry found: f32[c] = none {
          row = gather(x, i, axis=0)
          total = reduce_sum(row, axes=[0])
          sum = reshape(total, shape=[])
          positive = greater(sum, 0)
          next: f32[m], _: f32[2] = if positive {
            longer = concat(found, row, axis=0)
            yield longer, row
          } else {
            param blank: f32[2] = ones
            yield found, blank
          } as `/If`
          require c >= 0 "never fails"
          yield next, sum
        }
      }
      """;

  @Test
  void printsWhatItHasParsed() {
    assertThat(Printer.print(GraphParser.parse(FILTER))).isEqualTo(FILTER);
  }

  @Test
  void evaluatesBranchesWithinALoop() {
    Tensor x = Tensor.of(new float[] {1, 2, -5, 1, 0, 4}, 3, 2);

    Map<String, Tensor> outputs = Evaluator.run(GraphParser.parse(FILTER), Map.of("x", x));

    assertThat(outputs.get("kept")).isEqualTo(Tensor.of(new float[] {1, 2, 0, 4}, 4));
    assertThat(outputs.get("sums")).isEqualTo(Tensor.of(new float[] {3, -4, 4}, 3));
  }

  @Test
  void fixesSizesWithinSubgraphs() {
    Graph bound =
        new Bindings(Map.of("n", 7L), Map.of(), Map.of()).applyTo(GraphParser.parse(FILTER));

    assertThat(Printer.print(bound)).contains("kept: f32[k], sums: f32[7] = loop i < 7 carry");
  }

  @Test
  void takesKeywordsAsNames() {
    String text = "graph loop(if: f32[2]) -> (yield) {\n  yield = relu(if)\n}\n";

    assertThat(Printer.print(GraphParser.parse(text))).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          y: f32[n] = if x { yield x } else { yield x }               | a condition of the type bool[], but x is f32[n]
          y: f32[n] = if c { yield x } else { yield c }               | one element type and rank
          y: f32[n] = if c { yield x, x } else { yield x }            | they yield 2 and 1
          y: f32[3] = if c { yield x } else { yield z }               | axis 0 varies, so it needs a new symbol
          y: f32[n] = if c { yield x } else { yield z }               | the symbol n is already
          y: f32[m], w: f32[m] = if c { yield x, z } else { yield z, x } | m is a size that may differ
          w: f32[n] = if c { a = neg(x) yield a } else { yield x } y = a | a is used outside its block
          y: f32[n] = if c { a = neg(x) yield a } else { a = x yield a } | a is defined twice
          y: f32[n] = loop i < 3 carry s: f32[n] = x { yield z }      | starts as f32[n] and becomes f32[4]
          y: f32[n] = loop i while c carry s: f32[n] = x { yield s }  | a condition and a next value
          y: f32[m] = loop i < 3 carry s: f32[n] = z { yield x }      | n has a value already
          y: i64[k] = loop i < k { yield i }                          | the symbol k is not
          """)
  void refusesWithThePlaceAndTheCause(String statement, String cause) {
    String text = "graph g(x: f32[n], z: f32[4], c: bool[]) -> (y) {\n" + statement + "\n}";

    assertThatThrownBy(() -> GraphParser.parse(text))
        .isInstanceOf(IngotException.class)
        .hasMessageContainingAll("<text>:2:", cause);
  }
}
