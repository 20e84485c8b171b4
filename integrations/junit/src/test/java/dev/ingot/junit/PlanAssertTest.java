package dev.ingot.junit;

import static dev.ingot.junit.PlanAssert.assertThatPlan;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.runtime.Cpu;
import org.junit.jupiter.api.Test;
import org.opentest4j.AssertionFailedError;

class PlanAssertTest {
  private static final Compilation MODEL =
      Ingot.compile(
          "g.ir",
          """
          graph g(x: f32[n, 32]) -> (y) {
            param w: f32[32, 32] = glorot(seed=1)
            a = linear(x, w)
            h = relu(a)
            y = cum_sum(h, axis=1)
          }""",
          CompileOptions.defaults());

  private final PlanAssert plan = assertThatPlan(MODEL, Cpu.AVX512);

  @Test
  void acceptsWhatIsTrue() {
    plan.runsBy("a", "ingot_avx512").sharesStep("a", "h").hasReason("y", "fallback: ");
    plan.takesAtMostSteps("h", 1).hasAtMostSteps(2);
    assertThatPlan(
            Ingot.compile(
                "r.ir", "graph r(x: f32[64]) -> (y) { y = relu(x) }", CompileOptions.defaults()),
            Cpu.AVX2)
        .hasNoSlowFallback();
  }

  @Test
  void failsWithTheNodesSteps() {
    assertThatThrownBy(() -> plan.runsBy("a", "ingot_avx2"))
        .isInstanceOf(AssertionFailedError.class)
        .hasMessageContainingAll("expected a to run by ingot_avx2", "planned for avx512");
    assertThatThrownBy(() -> plan.hasReason("a", "fallback: "))
        .hasMessageStartingWith("expected the reason");
    assertThatThrownBy(() -> plan.sharesStep("h", "y")).hasMessageStartingWith("expected one step");
    assertThatThrownBy(() -> plan.takesAtMostSteps("y", 0)).hasMessageContaining("0 steps for y");
    assertThatThrownBy(() -> plan.hasAtMostSteps(1)).hasMessageContaining("plan g(x: f32[1, 32])");
    assertThatThrownBy(plan::hasNoSlowFallback).hasMessageContainingAll("cum_sum", "fallback: ");
    assertThatThrownBy(() -> plan.takesAtMostSteps("why", 1))
        .hasMessageStartingWith("no node or value is named why");
  }
}
