package dev.ingot.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Lowered;
import dev.ingot.ir.op.OpCall;
import dev.ingot.runtime.program.Value;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import org.junit.jupiter.api.Test;

/** Ops without a kernel. Lowered post-ops have none as the head of a node, so they stand in. */
class EvaluatedOpTest {
  @Test
  void runsByItsOwnEvaluationOnAnyLayoutAndThenItsPostOps() {

    Run run =
        Run.of(
            k ->
                k.call(Lowered.affine(2, 1), k.input(0).transposed(1, 0))
                    .then(Binary.MUL, k.input(1))
                    .thenTransposed(1, 0)
                    .thenCast(ElementType.I32)
                    .as("y"),
            Tensor.of(new float[] {1, 2, 3, 4, 5, 6}, 2, 3),
            Tensor.of(new float[] {1, -1}, 2));
    assertThat(run.result()).isEqualTo(Tensor.of(new int[] {3, 5, 7, -9, -11, -13}, 2, 3));
    assertThat(run.steps())
        .extracting(PlanStep::node, PlanStep::kind, PlanStep::implementation)
        .containsOnlyOnce(tuple("y", "affine", "java:reference"));
  }

  @Test
  void hasTheElementTypeThatItsOpInfers() {
    OpCall saturate = OpCall.of(Lowered.SATURATE).with(Attributes.TYPE, ElementType.I8);
    Run run =
        Run.of(
            k -> {
              Value cube =
                  k.call(OpCall.of(Lowered.POWER).with(Lowered.EXPONENT, 3), k.input(0)).as("cube");
              Value moved = k.call(Lowered.affine(2, 1), cube).as("moved");
              return k.call(saturate, moved).thenCast(ElementType.F32).as("y");
            },
            Tensor.of(new float[] {-5, 2, 4}, 3));
    assertThat(run.result().toFloatArray()).containsExactly(-128, 17, 127);
  }
}
