package dev.ingot.compiler.profile;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Models;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.TimedStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProfileTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          conv           ; [16, 8, 3, 3]  ; conv(x, w)           ; 36864
          conv           ; [16, 2, 3, 3]  ; conv(x, w, groups=4) ; 9216
          conv_transpose ; [8, 16, 3, 3]  ; conv_transpose(x, w) ; 82944
          matmul         ; [5, 6]         ; linear(x, w)         ; 2880
          """)
  void countsTwoOperationsForEachProduct(
      String kind, String weights, String expression, long operations) {
    String text =
        "graph g(x: f32[1, 8, 6, 6]) -> (y) { param w: f32%s = glorot(seed=1) y = %s }"
            .formatted(weights, expression);
    try (Model model = Models.compile(text).load()) {
      Map<String, Tensor> inputs = Map.of("x", Tensor.zeros(ElementType.F32, 1, 8, 6, 6));
      List<PlanStep> steps =
          Profile.measure(model, inputs, 0).rows().stream().map(Profile.StepTime::step).toList();
      assertThat(steps).isEqualTo(model.plan(inputs));
      assertThat(steps)
          .filteredOn(step -> step.kind().equals(kind))
          .map(PlanStep::operations)
          .containsExactly(operations);
    }
  }

  @Test
  void tabulatesMediansAgainstTheLimits() {
    PlanStep conv =
        new PlanStep("y", "conv", "jit:avx2", List.of("relu"), "", 150_000_000, 3_000_000);
    PlanStep copy = new PlanStep("y", "copy", "java", List.of(), "", 0, 2_000_000);
    Profile profile =
        Profile.of(
            LongStream.of(90, 2, 3)
                .mapToObj(
                    millis ->
                        List.of(
                            new TimedStep(conv, millis * 1_000_000),
                            new TimedStep(copy, 1_000_000)))
                .toList());
    assertThat(profile.rows()).extracting(Profile.StepTime::millis).containsExactly(3.0, 1.0);
    assertThat(
            new ProfileTable(profile, new MachineLimits(100, 10))
                .toString()
                .replaceAll(" +", " ")
                .lines())
        .containsSubsequence(
            " 3.000 75.0% 50.0 ( 50%) 1.0 ( 10%) jit:avx2 conv relu y",
            " 1.000 25.0% 2.0 ( 20%) java copy y",
            " 3.000 75.0% 1 conv",
            " 1.000 25.0% 1 copy in Java",
            " 4.000 100.0% 2 all");
  }
}
