package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.random.RandomGraphs;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Holds the generated kernels to the evaluator. {@code -Dingot.gpuGraphs=500} makes a long run. */
@ExtendWith(StandIn.class)
class GpuKernelsTest {
  static LongStream seeds() {
    long first = Long.getLong("ingot.firstSeed", 0);
    return LongStream.range(first, first + Long.getLong("ingot.gpuGraphs", 4));
  }

  @ParameterizedTest
  @MethodSource("dev.ingot.compiler.cuda.KernelCase#all")
  void eachFamilyAgreesWithTheEvaluator(KernelCase family) {
    family.check();
  }

  /** On a GPU of one multiprocessor, small matmuls take the tiles that large ones would. */
  @ParameterizedTest
  @MethodSource("dev.ingot.compiler.cuda.TileCase#all")
  void everyTileAgreesWithTheEvaluator(TileCase tiles) {
    StandIn.set("multiprocessors", 1);
    tiles.check();
  }

  /** Turing has other code for copies, and the stand-in holds it to 64 KiB of shared memory. */
  @Test
  void everyTileOfF16FitsTuring() {
    StandIn.set("capability", 75);
    StandIn.set("multiprocessors", 1);
    TileCase.all().filter(tiles -> tiles.precision() == Precision.F16).forEach(TileCase::check);
    assertThat(StandIn.get("cubin")).isEqualTo(75);
  }

  @ParameterizedTest
  @EnumSource
  void keepsTheAccuracyOfTheCpu(NumericsCase numerics) {
    numerics.check();
  }

  /** A stand-in that let a kernel pass without one of these would prove little. */
  @Test
  void eachBarrierIsMissedIfItIsLeftOut() {
    Graph graph =
        GraphParser.parse(
            """
            graph waits(x: f32[n, 1100], q: f32[1, 70, 4]) -> (deep, soft, attended) {
              param w: f32[35, 1100] = glorot(seed=1)
              deep = linear(x, w)
              soft = softmax(x, axis=1)
              attended = attention(q, q, q)
            }
            """);
    Compilation floats = Ingot.compile(graph, KernelCase.ON_GPU);
    Compilation halves = Ingot.compile(graph, KernelCase.ON_GPU.withPrecision(Precision.F16));
    Map<String, Tensor> inputs = KernelCase.inputs(graph, 3);
    Map<String, Tensor> expected = Evaluator.run(graph, inputs);
    Map<String, Tensor> rounded = Models.run(halves, inputs);
    List<String> lines = floats.cudaSource().orElseThrow().lines().toList();
    int[] waits =
        IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).matches(".*(__sync\\w+|await_copies<.*>)\\(.*"))
            .toArray();
    assertThat(waits).hasSizeGreaterThan(10);
    ThrowingCallable check =
        () -> {
          Models.assertClose(expected, Models.run(floats, inputs), "waits");
          Models.assertClose(rounded, Models.run(halves, inputs), "waits in f16");
        };
    assertThatCode(check).doesNotThrowAnyException();
    List<String> unmissed = new ArrayList<>();
    for (int wait : waits) {
      StandIn.set("omitted_line", wait + 1);
      if (catchThrowable(check) == null) {
        unmissed.add(lines.get(wait - 1).strip() + " " + lines.get(wait).strip());
      }
    }
    // That one guards against another block, but the stand-in runs one block at a time.
    assertThat(unmissed).containsExactly("__threadfence(); __syncthreads();");
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void aRandomGraphAgreesWithTheEvaluator(long seed) {
    RandomGraphs.check(seed, "cuda");
  }
}
