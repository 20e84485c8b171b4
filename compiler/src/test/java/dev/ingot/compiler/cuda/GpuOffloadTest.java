package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.TimedStep;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A GPU model whose parameters stay on the host or on disk, under the stand-in driver. */
@ExtendWith(StandIn.class)
class GpuOffloadTest {
  private static final int WEIGHT_BYTES = 48 * 48 * Float.BYTES;

  /** One weight is packed first, one is read twice, and one is read by the host. */
  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph net(x: f32[n, 46]) -> (y) {
            param a: f32[48, 46] = glorot(seed=1)
            param b: f32[48, 48] = glorot(seed=2)
            param c: f32[48, 48] = glorot(seed=3)
            param d: f32[48, 48] = glorot(seed=4)
            param e: f32[48, 48] = glorot(seed=5)
            h = linear(linear(linear(x, a), b), c)
            g = linear(h, e) @host
            y = linear(linear(g, d), b)
          }
          """);

  private static final Compilation COMPILED = Ingot.compile(GRAPH, KernelCase.ON_GPU);

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({"cpu, true, 2, 1000", "cpu, false, 1, 3000", "nvme, true, 3, 1000"})
  void givesTheSameResultsFromAnyHome(String device, boolean pinned, int count, long size) {
    ParameterOffload home =
        device.equals("cpu")
            ? ParameterOffload.toHost()
            : ParameterOffload.toDisk(folder).withMaxInCpu(3000);
    LoadOptions options =
        offloading(home.withPinMemory(pinned).withBufferCount(count).withBufferSize(size));
    try (Model model = COMPILED.load(options.withStreams(2))) {
      IntStream.range(0, 6).parallel().forEach(call -> assertRight(model, call % 3, call));
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void runsTheStepsOfItsPlannedStage() {
    Offload offload =
        Offload.of(ParameterOffload.toDisk(folder).withMaxInCpu(3000).withBufferSize(1000));
    Compilation compiled = Ingot.compile(GRAPH, KernelCase.ON_GPU.withOffload(offload));
    List<PlanStep> planned = compiled.inspection().steps();

    assertThat(planned).extracting(PlanStep::implementation).contains("parameters", "disk");
    try (Model model = compiled.load()) {
      assertThat(model.profile(Map.of("x", Tensor.zeros(ElementType.F32, 1, 46))))
          .map(TimedStep::step)
          .isEqualTo(planned);
    }
  }

  @Test
  void keepsOnlyItsBuffersOnTheGpuAndUploadsInEachCall() {
    StandIn.set("memory", 3L * WEIGHT_BYTES);
    assertThatThrownBy(COMPILED::load).hasMessageContaining("no room");

    ParameterOffload settings =
        ParameterOffload.toHost().withBufferCount(2).withBufferSize(48 * 48);
    try (Model model = COMPILED.load(offloading(settings))) {
      assertRight(model, 1, 0);
      long before = StandIn.get("uploaded");
      IntStream.range(1, 5).forEach(seed -> assertRight(model, 1, seed));

      // Each call has five matmuls on the GPU, and up to two buffers are ahead at either end.
      assertThat((StandIn.get("uploaded") - before) / WEIGHT_BYTES).isBetween(18L, 22L);
      assertThat(model.plan(inputs(1, 0)))
          .filteredOn(step -> step.implementation().equals("parameters"))
          .hasSize(5);
    }
  }

  @Test
  void pinsEachParameterIfAsked() {
    long[] handles = new long[2];
    for (int pinned = 0; pinned < 2; pinned++) {
      try (Model model =
          COMPILED.load(offloading(ParameterOffload.toHost().withPinMemory(pinned == 1)))) {
        assertRight(model, 1, 0);
        handles[pinned] = StandIn.get("handles");
      }
    }
    assertThat(handles[1] - handles[0]).isEqualTo(4);
  }

  @Test
  void leaksNothingWhicheverAllocationFails() {
    ParameterOffload settings =
        ParameterOffload.toHost().withPinMemory(true).withBufferCount(2).withBufferSize(1000);
    StandIn.failEachAllocation(
        () -> {
          try (Model model = COMPILED.load(offloading(settings))) {
            assertRight(model, 1, 0);
          }
        });
  }

  private static LoadOptions offloading(ParameterOffload settings) {
    return LoadOptions.defaults().withOffload(Offload.of(settings));
  }

  private static Map<String, Tensor> inputs(int rows, int seed) {
    return Map.of("x", new RandomTensors(seed).next(ElementType.F32, rows, 46));
  }

  private static void assertRight(Model model, int rows, int seed) {
    Map<String, Tensor> inputs = inputs(rows, seed);
    Tensor expected = Evaluator.run(GRAPH, inputs).get("y");
    assertThat(Tolerance.standard().mismatch(expected, model.run(inputs).get("y"))).isEmpty();
  }
}
