package dev.ingot.junit;

import static dev.ingot.junit.FusionAssert.assertThatModel;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.text.GraphParser;
import org.junit.jupiter.api.Test;
import org.opentest4j.AssertionFailedError;

class FusionAssertTest {
  private final FusionAssert model =
      assertThatModel(
          Ingot.compile(
              GraphParser.parse(
                  """
                  graph g(x: f32[n, 2]) -> (h, y) {
                    param w: f32[2, 2] = glorot(seed=1)
                    a = linear(x, w)
                    b = mul(a, 2)
                    h = relu(b)
                    y = tanh(h)
                  }"""),
              CompileOptions.defaults().withVerifiedRewrites(true)));

  @Test
  void acceptsWhatIsTrue() {
    model.fuses("a", "b", "h").keepsApart("a", "y").keepsApart("h", "y", "also a graph output");
    model.applies("fold-scale-without-bias", "b").hasAtMostKernels(2);
  }

  @Test
  void failsWithTheNodesStories() {
    assertThatThrownBy(() -> model.fuses("a", "h", "y"))
        .isInstanceOf(AssertionFailedError.class)
        .hasMessageContainingAll("expected one kernel for [a, h, y]", "`h` is also a graph output");
    assertThatThrownBy(() -> model.keepsApart("a", "h"))
        .hasMessageStartingWith("expected separate kernels");
    assertThatThrownBy(() -> model.keepsApart("h", "y", "would enlarge"))
        .hasMessageContaining("to be apart because");
    assertThatThrownBy(() -> model.applies("fuse-unary", "y"))
        .hasMessageStartingWith("expected the rule fuse-unary");
    assertThatThrownBy(() -> model.hasAtMostKernels(1)).hasMessageContaining("4 before, 2 after");
  }

  @Test
  void aMistypedNameIsNoPass() {
    assertThatThrownBy(() -> model.keepsApart("h", "why"))
        .hasMessageStartingWith("no node or value is named why");
  }
}
