package dev.ingot.compiler.cuda;

import dev.ingot.compiler.random.RandomGraphs;
import java.util.stream.LongStream;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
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

  @ParameterizedTest
  @MethodSource("seeds")
  void aRandomGraphAgreesWithTheEvaluator(long seed) {
    RandomGraphs.check(seed, "cuda");
  }
}
