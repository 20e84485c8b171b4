package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.inspect.Kernel;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.patterns.Remark;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(StandIn.class)
class GpuFlowTest {
  /** The value {@code h} and the weight {@code w} are on the GPU before and after the loop. */
  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph cell(x: f32[n, 8], on: bool[]) -> (y) {
            param w: f32[8, 8] = glorot(seed=1)
            h = linear(x, w)
            last: f32[n, 8] = loop i < 3 carry state: f32[n, 8] = h {
              next: f32[n, 8] = if on { yield tanh(linear(state, w)) } else { yield state }
              yield next
            }
            y = add(linear(last, w), h)
          }
          """);

  @Test
  void runsKernelsOnTheGpuAndControlFlowOnTheHost() {
    Compilation compiled = Ingot.compile(GRAPH, KernelCase.ON_GPU);
    Tensor x = new RandomTensors(1).next(ElementType.F32, 3, 8);

    assertThat(compiled.inspection().kernels())
        .filteredOn(kernel -> kernel.op().equals("linear"))
        .extracting(Kernel::device)
        .containsExactly("cuda:0", "cuda:0", "cuda:0");
    assertThat(compiled.inspection().remarks())
        .extracting(Remark::reason)
        .contains("`last.loop` stays on the host: branches and loops run in the generated class");
    assertThat(compiled.inspection().steps())
        .extracting(PlanStep::kind)
        .contains("loop", "if", "sync");
    try (Model model = compiled.load()) {
      assertThat(model.device()).isEqualTo("cuda:0");
      for (boolean on : new boolean[] {true, false}) {
        Map<String, Tensor> inputs = Map.of("x", x, "on", Tensor.of(new boolean[] {on}));
        Models.assertClose(Evaluator.run(GRAPH, inputs), model.run(inputs), "on = " + on);
      }
    }
  }

  /**
   * The values {@code a} and {@code b} change places, so each outlives the iteration after its own.
   * The input goes up once for {@code h}, and once for the whole loop.
   */
  @Test
  void aLoopsValuesStayOnTheGpuInMemoryThatIsUsedAgain() {
    Graph graph =
        GraphParser.parse(
            """
            graph pair(x: f32[3, 8], steps: bool[n]) -> (y) {
              param w: f32[8, 8] = glorot(seed=1)
              h = linear(x, w)
              y: f32[3, 8], other: f32[3, 8] = loop i < n carry a: f32[3, 8] = h, b: f32[3, 8] = h {
                yield b, tanh(add(linear(b, w), mul(a, add(h, x))))
              }
            }
            """);
    Tensor x = new RandomTensors(1).next(ElementType.F32, 3, 8);
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU).load()) {
      model.run(Map.of("x", x, "steps", Tensor.zeros(ElementType.BOOL, 4)));
      Stream.of("uploaded", "downloaded", "allocations")
          .forEach(counter -> StandIn.set(counter, 0));
      Map<String, Tensor> inputs = Map.of("x", x, "steps", Tensor.zeros(ElementType.BOOL, 20));
      Models.assertClose(Evaluator.run(graph, inputs), model.run(inputs), "20 steps");
      assertThat(StandIn.get("uploaded")).isEqualTo(2 * x.byteCount());
      assertThat(StandIn.get("downloaded")).isEqualTo(x.byteCount());
      assertThat(StandIn.get("allocations")).isZero();
    }
  }

  @Test
  void placesAPlacedGraphAgain() {
    String placed = Printer.print(Ingot.compile(GRAPH, KernelCase.ON_GPU).inspection().graph());

    assertThat(Ingot.compile("g.ir", placed, KernelCase.ON_GPU).inspection().kernels())
        .filteredOn(kernel -> kernel.op().equals("sync"))
        .hasSize(placed.split("= sync", -1).length - 1);
  }
}
