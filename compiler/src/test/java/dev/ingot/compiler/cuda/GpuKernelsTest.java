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
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.RandomTensors;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

  /** On a GPU of one multiprocessor, small products take the tiles that large ones would. */
  @ParameterizedTest
  @CsvSource({
    "F32, 1e-5, 128x32 128x64 32x32 64x64",
    "TF32, 2e-3, 128x128 128x32 128x64 32x32 64x64",
    "F16, 2e-3, 128x128 128x32 128x64 32x32 64x64"
  })
  void everyTileAgreesWithTheEvaluator(Precision precision, double error, String tiles) {
    Graph graph =
        GraphParser.parse(
            """
            graph tiles(a: f32[n, m, 200], b: f32[n, m, 200], c: f32[n, m, 200], d: f32[n, 60, 200]) -> (narrow, middle, wide, low) {
              param w: f32[30, 200] = glorot(seed=1)
              param v: f32[60, 200] = glorot(seed=2)
              param u: f32[250, 200] = glorot(seed=3)
              narrow = linear(a, w)
              middle = linear(b, v)
              wide = linear(c, u)
              low = matmul(d, d, y_perm=[0, 2, 1]) |> mul(_, 0.05)
            }
            """);
    StandIn.set("multiprocessors", 1);
    RandomTensors random = new RandomTensors(1);
    Set<String> used = new TreeSet<>();
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU.withPrecision(precision)).load()) {
      for (long[] sizes : new long[][] {{1, 20}, {4, 125}}) {
        Tensor x = random.next(ElementType.F32, sizes[0], sizes[1], 200);
        Map<String, Tensor> inputs =
            Map.of("a", x, "b", x, "c", x, "d", random.next(ElementType.F32, sizes[0], 60, 200));
        Map<String, Tensor> actual = model.run(inputs);
        Tolerance tolerance = new Tolerance.Elementwise(error, error);
        Evaluator.run(graph, inputs)
            .forEach(
                (name, expected) ->
                    assertThat(tolerance.mismatch(expected, actual.get(name))).as(name).isEmpty());
        model.plan(inputs).stream()
            .filter(step -> step.operations() > 0)
            .forEach(step -> used.add(step.implementation().replaceAll(".*_| .*", "")));
      }
    }
    assertThat(used).containsExactly(tiles.split(" "));
  }

  /** A stand-in that let a kernel pass without one of these would prove little. */
  @Test
  void eachBarrierIsMissedIfItIsLeftOut() {
    Graph graph =
        GraphParser.parse(
            """
            graph waits(x: f32[n, 1100], q: f32[1, 40, 4]) -> (deep, soft, attended) {
              param w: f32[35, 1100] = glorot(seed=1)
              deep = linear(x, w)
              soft = softmax(x, axis=1)
              attended = attention(q, q, q)
            }
            """);
    Compilation compiled = Ingot.compile(graph, KernelCase.ON_GPU);
    Map<String, Tensor> inputs = KernelCase.inputs(graph, 3);
    Map<String, Tensor> expected = Evaluator.run(graph, inputs);
    List<String> lines = compiled.cudaSource().orElseThrow().lines().toList();
    int[] waits =
        IntStream.range(0, lines.size())
            .filter(i -> lines.get(i).matches(".*(__sync\\w+|await_copies<.*>)\\(.*"))
            .toArray();
    assertThat(waits).hasSizeGreaterThan(10);
    ThrowingCallable check =
        () -> Models.assertClose(expected, Models.run(compiled, inputs), "waits");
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
