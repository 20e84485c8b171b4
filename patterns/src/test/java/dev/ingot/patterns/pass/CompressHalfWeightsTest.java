package dev.ingot.patterns.pass;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.patterns.Remark;
import dev.ingot.patterns.rewrite.Driver;
import java.util.List;
import org.junit.jupiter.api.Test;

class CompressHalfWeightsTest {
  private static final String TOO_LONG = "it would take too long to check whether `w` fits 16 bits";

  @Test
  void saysWhenItMayNotReadTheWeights() {
    assertThat(remarks("param w: f32[10000, 8000] = glorot(seed=1) y = linear(x, w)"))
        .containsExactly("`y` stays as it is: " + TOO_LONG);
  }

  /** The allowance covers either matrix, and not both. */
  @Test
  void paysNothingForWeightsThatItRefusesUnread() {
    assertThat(
            remarks(
                """
                param filled: f32[8000, 8000] = ones
                param w: f32[8000, 8000] = glorot(seed=1)
                y = linear(linear(linear(x, filled), w), filled)
                """))
        .isEmpty();
  }

  private static List<String> remarks(String body) {
    Graph graph = GraphParser.parse("graph g(x: f32[n, 8000]) -> (y) {\n" + body + "}");
    Driver driver = new Driver(false, Long.MAX_VALUE);
    driver.run(graph, Stage.FUSED, List.of(new CompressHalfWeights()));
    return driver.remarks().stream().map(Remark::reason).toList();
  }
}
