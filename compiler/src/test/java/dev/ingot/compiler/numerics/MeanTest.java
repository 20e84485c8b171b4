package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MeanTest {
  @ParameterizedTest
  @EnumSource
  void meanOfOnesIsExactlyOne(CpuPath path) {
    path.use(MeanCases.graph(), model -> MeanCases.check(model::run));
  }

  /** Added one by one in floats, a million tenths are 1% too much. */
  @ParameterizedTest
  @EnumSource
  void longSumKeepsItsDigits(CpuPath path) {
    List<String> cases =
        List.of(
            "reduce_mean(reshape(x, shape=[1000000, 2]), axes=[0])",
            "reduce_mean(reshape(x, shape=[500000, 2, 2]), axes=[0, 2])",
            "div(reduce_sum(reshape(x, shape=[1000000, 2]), axes=[0]), 1000000)",
            "reduce_mean(x, axes=[2, 3])",
            "avg_pool(x, kernel=[1000, 1000])");
    float[] tenths = new float[2_000_000];
    Arrays.fill(tenths, 0.1f);
    path.use(
        CaseGraph.of("x: f32[1, 2, 1000, 1000]", "", cases),
        model ->
            assertThat(model.run(Map.of("x", Tensor.of(tenths, 1, 2, 1000, 1000))))
                .allSatisfy(
                    (name, y) ->
                        assertThat(y.toFloatArray())
                            .containsExactly(new float[] {0.1f, 0.1f}, within(3e-6f))));
  }
}
