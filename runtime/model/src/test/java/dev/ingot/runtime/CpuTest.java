package dev.ingot.runtime;

import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.Platform;
import dev.ingot.runtime.lowering.Planner;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.plan.Constants;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** The fixed machines, for which the planner needs no library. */
class CpuTest {
  private static final List<Tensor> WEIGHTS = List.of(filters());

  @Test
  void plansForFixedMachinesWithoutLoadingOneDnn() throws IOException, InterruptedException {
    assumeTrue(Platform.isLinux(), "only Linux lists the libraries of a process");
    assertThat(ChildJvm.run(List.of(), Map.of(), FixedPlans.class))
        .contains(
            "winograd4:ingot_avx512",
            "winograd4:ingot_avx2",
            "winograd4:ingot_neon",
            "brg_conv_fwd:avx2",
            "oneDNN loaded: false");
  }

  @Test
  void refusesAnUnknownCpuAndListsTheKnownOnes() {
    assertThat(Cpu.of("avx512")).isEqualTo(Cpu.AVX512);
    assertThatThrownBy(() -> Cpu.of("sse2"))
        .isInstanceOf(IngotException.class)
        .hasMessage("there is no CPU 'sse2': expected avx512, avx2, neon or onednn");
  }

  /**
   * Its weights are transposed, so the planner has to rearrange them to judge them for Winograd.
   */
  private static Program convolution() {
    return Machine.record(
        List.of(Tensor.zeros(F32, 1, 32, 32, 32)),
        k -> {
          Value w =
              k.weight("w", F32, ModelLoader.offset(WEIGHTS, 0), 3, 3, 32, 32)
                  .transposed(3, 2, 0, 1);
          k.output(k.conv(k.input(0), w, null, WindowGeometry.of(2).pads(1, 1, 1, 1), 1).as("y"));
        });
  }

  private static List<PlanStep> plan(Program program, TargetMachine machine) {
    try (Weights weights = new ModelLoader(null, ModelLoader.weights(WEIGHTS)).openWeights();
        Constants constants = new Constants(weights)) {
      return CpuBackend.describe(
          Planner.plan(program, constants, machine, Chooser.BY_ESTIMATE).steps());
    }
  }

  private static Tensor filters() {
    Random random = new Random(1);
    Tensor filters = Tensor.zeros(F32, 3, 3, 32, 32);
    for (int i = 0; i < filters.elementCount(); i++) {
      filters.setDouble(i, random.nextGaussian());
    }
    return filters;
  }

  static final class FixedPlans {
    private FixedPlans() {}

    public static void main(String[] arguments) throws IOException {
      for (Cpu cpu : Cpu.values()) {
        plan(convolution(), cpu.with(1)).forEach(step -> System.out.println(step.implementation()));
      }
      System.out.println(
          "oneDNN loaded: " + Files.readString(Path.of("/proc/self/maps")).contains("libdnnl"));
    }
  }
}
