package dev.ingot.runtime.lowering;

import static dev.ingot.ir.op.Convolution.CONV;
import static dev.ingot.ir.op.Pool.MAX_POOL;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.PlanRemark;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.shape.Dims;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What the planner says of tuned choices, which golden files cannot show. */
class ChooserTest {
  @Test
  void saysWhereTuningOverrulesTheEstimate() {
    Program convolution =
        Recorder.record(
            Map.of("x", new ValueType(F32, Dims.of(1, 32, 32, 32))),
            k ->
                k.output(
                    k.call(CONV, k.input(0), k.weight("w", F32, 0, 32, 32, 3, 3))
                        .withList("pads", 1, 1, 1, 1)
                        .as("y", F32, 1, 32, 32, 32)));
    assertThat(reasons(convolution, Method.WINOGRAD2))
        .contains("algorithm: tuning timed winograd2 faster than the estimate's winograd4");
    assertThat(reasons(convolution, Method.ONEDNN))
        .contains("algorithm: oneDNN; no JIT kernel, as tuning timed oneDNN faster");
  }

  @Test
  void saysWhereTuningOverrulesADepthFirstGroup() {
    Program poolings =
        Recorder.record(
            Map.of("x", new ValueType(F32, Dims.of(1, 32, 128, 128))),
            k -> k.output(pooled(k, "second", pooled(k, "first", k.input(0)))));
    assertThat(plan(poolings, Chooser.BY_ESTIMATE))
        .anyMatch(step -> step.provenance().nodes().equals(List.of("first", "second")));
    assertThat(reasons(poolings, Method.LAYERS))
        .contains(
            "depth-first: `first` is not grouped with `second`: tuning timed the plan faster without groups");
  }

  private static Value pooled(Recorder k, String name, Value x) {
    long side = x.shape().get(2) - 1;
    return k.call(MAX_POOL, x).withList("kernel", 2, 2).as(name, F32, 1, 32, side, side);
  }

  private static List<String> reasons(Program program, Method tuned) {
    return plan(program, Chooser.favouring(tuned)).stream()
        .flatMap(step -> step.provenance().remarks().stream())
        .map(PlanRemark::toString)
        .toList();
  }

  private static List<Step> plan(Program program, Chooser chooser) {
    return Planner.plan(program, new RandomWeights(), TargetMachine.avx2(1), chooser).steps();
  }
}
