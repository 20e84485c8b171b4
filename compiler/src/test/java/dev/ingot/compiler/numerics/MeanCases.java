package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Holds a target to means that divide: those of ones are exactly 1. Compile {@link #graph} for the
 * target, and give {@link #check} a way to run it.
 */
public final class MeanCases {
  /** For 41, 47, 55 and 82, unlike most counts, a product with the inverse is not 1. */
  private static final List<String> CASES =
      """
      reduce_mean(x, axes=[3])
      reduce_mean(x, axes=[2])
      reduce_mean(x, axes=[1])
      reduce_mean(x, axes=[0, 3])
      reduce_mean(x, axes=[1, 3])
      reduce_mean(x, axes=[2, 3])
      reduce_mean(conv(x, identity, groups=55), axes=[1])
      avg_pool(x, kernel=[5, 11])
      avg_pool(x, kernel=[1, 41])
      avg_pool(x, kernel=[47, 1])
      avg_pool(x, kernel=[5, 11], pads=[2, 5, 2, 5])
      avg_pool(x, kernel=[1, 55], pads=[0, 54, 0, 54])
      avg_pool(reshape(x, shape=[2, 1, 55, 47, 41]), kernel=[5, 1, 11], strides=[9, 9, 9])
      div(linear(x, row), 41)
      div(matmul(slice(x, axis=2, size=3), x, y_perm=[0, 1, 3, 2]), 41)
      div(conv(x, box), 55)
      div(conv(x, window, groups=55), 55)
      div(conv(slice(x, axis=1, size=1), weighted), 41)
      rms_norm(x, epsilon=0)
      add(layer_norm(x, epsilon=1e-12), 1)
      """
          .lines()
          .toList();

  private MeanCases() {}

  /** Returns a graph with an output for each case. */
  public static Graph graph() {
    String weights =
        """
        param identity: f32[55, 1, 1, 1] = ones
        param row: f32[3, 41] = ones
        param box: f32[3, 55, 1, 1] = ones
        param weighted: f32[1, 1, 3, 3] = [[[[1, 2, 1], [2, 29, 2], [1, 2, 1]]]]
        param window: f32[55, 1, 5, 11] = ones
        """;
    return CaseGraph.of("x: f32[2, 55, 47, 41]", weights, CASES);
  }

  public static void check(UnaryOperator<Map<String, Tensor>> model) {
    float[] ones = new float[2 * 55 * 47 * 41];
    Arrays.fill(ones, 1);
    Map<String, Tensor> results = model.apply(Map.of("x", Tensor.of(ones, 2, 55, 47, 41)));
    assertThat(
            IntStream.range(0, CASES.size())
                .filter(i -> !isOne(results.get(CaseGraph.output(i))))
                .mapToObj(CASES::get))
        .isEmpty();
  }

  private static boolean isOne(Tensor y) {
    return IntStream.range(0, y.elementCount()).allMatch(i -> y.getDouble(i) == 1);
  }
}
