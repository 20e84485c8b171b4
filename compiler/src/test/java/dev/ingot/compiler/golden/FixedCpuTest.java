package dev.ingot.compiler.golden;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.cpu.HostCpu;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.isa.Isa;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the rules that state oneDNN's offers to the library, on a machine like the fixed one. */
class FixedCpuTest {

  @AfterEach
  void restoreJitKernels() {
    System.clearProperty(HostMachine.JIT_PROPERTY);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "convolutions",
        "products",
        "int8-residual",
        "layouts",
        "split-post-ops",
        "without-jit"
      })
  void plansAsTheLibraryDoes(String name) {
    Path file = Path.of("src/test/golden/planner", name + ".golden");
    assumeTrue(
        HostCpu.isa().equals(Optional.of(Isa.AVX2)) && !new HostLibrary().hasVnni(),
        "the rules are those of AVX2 without VNNI");
    Graph placed = GoldenFile.read(file).run(CompileOptions.defaults()).inspection().graph();
    Map<String, Tensor> inputs = SampleInputs.complete(placed, Map.of(), Bindings.NONE);
    System.setProperty(HostMachine.JIT_PROPERTY, "false");
    try (Model model =
        Ingot.compile(placed, CompileOptions.defaults().withOptimization(false))
            .load(LoadOptions.defaults().withThreads(1))) {
      assertThat(outline(model.plan(inputs, Cpu.ONEDNN, 1))).isEqualTo(outline(model.plan(inputs)));
    }
  }

  /**
   * Leaves out what depends on how weights are packed: their bytes, and the code that packs them.
   */
  private static List<String> outline(List<PlanStep> steps) {
    return steps.stream()
        .map(
            step ->
                "%s %s %s %s"
                    .formatted(
                        step.result().matches("u8\\[\\d+] row-major")
                            ? step.kind()
                            : step.implementation(),
                        step.postOps(),
                        step.nodes(),
                        step.reasons()))
        .toList();
  }
}
