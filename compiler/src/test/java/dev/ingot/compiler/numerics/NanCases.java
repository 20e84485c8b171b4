package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * Holds a target to the treatment of NaN and infinities by each op that is not a function of one
 * element; {@link ErrorBound} has those. Compile {@link #graph} for the target, and give {@link
 * #check} a way to run it.
 */
public final class NanCases {
  private static final long[] SHAPE = {2, 20, 6, 7};
  private static final int COUNT = Tensor.elementCount(SHAPE);

  /** One element of {@code x} is poisoned, and {@code other} is finite. */
  private static final String OPERANDS =
      """
      param dense: f32[9, 20, 1, 1] = glorot(seed=1)
      param window: f32[9, 20, 3, 3] = glorot(seed=2)
      param grouped: f32[8, 5, 3, 3] = glorot(seed=3)
      param depthwise: f32[20, 1, 3, 3] = glorot(seed=4)
      param spread: f32[20, 6, 3, 3] = glorot(seed=5)
      param tiles: f32[20, 6, 2, 2] = glorot(seed=6)
      param cube: f32[3, 1, 2, 2, 2] = glorot(seed=7)
      param matrix: f32[5, 7] = glorot(seed=8)
      param cells: f32[1, 48, 12] = glorot(seed=9)
      param state: f32[1, 10, 12] = glorot(seed=10)
      param cell_bias: f32[1, 12] = glorot(seed=11)
      param bytes: i8[7, 2] = [[1, 2], [3, 4], [5, 6], [7, 8], [9, 8], [7, 6], [5, 4]]
      param none: i8[] = 0
      param nibbles: i32[2, 3] = [[1065353216, 1985229328, 19088743], [1056964608, 19088743, 1]]
      param row: f32[7] = [1, 2, 3, 4, 5, 6, 7]
      param picks: i64[7] = [6, 5, 4, 3, 2, 1, 0]
      param first: i64[1, 1] = [[0]]
      param both: i64[2, 1] = [[1], [0]]
      param regions: f32[2, 5] = [[0, 0, 0, 6, 5], [1, 0, 0, 6, 5]]
      param roots: i32[1, 2] = [[0, 2]]
      param splits: i32[3, 4] = [[0, 1, -1, 1], [5, -2, -3, 0], [6, -4, -5, 0]]
      lines = reshape(other, shape=[40, 6, 7])
      param boxes: f32[2, 4] = [[0, 0, 7, 6], [0, 0, 7, 6]]
      volume = reshape(x, shape=[2, 1, 20, 6, 7])
      rows = reshape(x, shape=[240, 7])
      labels = cast(floor(abs(slice(reshape(other, shape=[240, 7]), axis=1, size=1))), type="i64")
      levels = dynamic_levels(x)
      scale = reshape(slice(levels, axis=0, size=1), shape=[])
      zero = cast(reshape(slice(levels, axis=0, start=1, size=1), shape=[]), type="u8")
      """;

  /** The results that a NaN in {@code x} reaches. */
  private static final String KEEPING =
      """
      conv(x, dense) |> relu
      conv(x, window, strides=[2, 2], pads=[1, 1, 1, 1]) |> clip(_, min=0, max=6)
      conv(x, grouped, groups=4) |> relu |> add(_, 1) |> hardsigmoid
      conv(x, depthwise, groups=20, pads=[1, 1, 1, 1]) |> add(_, other) |> relu |> mul(_, other)
      conv(volume, cube) |> clip(_, min=-1, max=1)
      conv_transpose(x, spread, strides=[2, 2]) |> relu
      conv_transpose(x, tiles, strides=[2, 2]) |> clip(_, min=0, max=6)
      linear(x, matrix) |> relu
      compressed_linear(reshape(x, shape=[105, 16]), nibbles, levels="u4", channels=16, block=16, scales="f32") |> relu
      gated_compressed_linear(reshape(x, shape=[105, 16]), nibbles, nibbles, levels="u4", channels=16, block=16, scales="f32", activation="relu")
      gated_linear(x, matrix, matrix, activation="sigmoid")
      matmul(x, other, y_perm=[0, 1, 3, 2]) |> relu
      attention(x, other, other)
      attention(other, x, other)
      attention(other, other, x)
      attention(other, other, other, slice(x, axis=3, size=6))
      attention(other, other, x, softcap=3, nan_to_zero=true)
      rotary(x, slice(other, axis=3, size=4), slice(other, axis=3, start=3, size=4))
      max_pool(x, kernel=[2, 2])
      max_pool(x, kernel=[3, 3], strides=[2, 2], pads=[1, 1, 1, 1]) |> relu
      max_pool(relu(x), kernel=[2, 3], dilations=[2, 1])
      max_pool(volume, kernel=[2, 2, 2])
      max_pool(reshape(x, shape=[2, 20, 42]), kernel=[20])
      avg_pool(x, kernel=[2, 2]) |> relu
      avg_pool(x, kernel=[3, 3], pads=[1, 1, 1, 1])
      resize(x, shape=[2, 20, 12, 14], mode="nearest") |> relu
      resize_by(x, expand(1, shape=[4]), shape=[2, 20, 6, 7], mode="cubic")
      grid_sample(x, reshape(other, shape=[2, 20, 21, 2]), outside="border")
      roi_align(x, boxes, reshape(both, shape=[2]), shape=[3, 3])
      reduce_sum(x, axes=[1])
      reduce_mean(x, axes=[2, 3]) |> relu
      reduce_prod(x, axes=[3])
      reduce_max(x, axes=[3])
      reduce_max(x, axes=[0, 2])
      reduce_min(x, axes=[1, 2, 3])
      reduce_min(x, axes=[1])
      cum_sum(x, axis=2)
      cum_prod(x, axis=3)
      asin(div(x, 2))
      acos(div(x, 2))
      atan(x)
      sinh(x)
      cosh(x)
      asinh(x)
      acosh(add(abs(x), 1))
      atanh(div(x, 4))
      dft(reshape(x, shape=[120, 7, 2]))
      couple_pairs(reshape(div(abs(x), 2), shape=[420, 2, 2]))
      det(reshape(x, shape=[420, 2, 2]))
      inverse(reshape(x, shape=[420, 2, 2]))
      max_roi_pool(x, regions, shape=[2, 2])
      linear_attention(reshape(x, shape=[40, 6, 1, 7]), lines, lines, expand(row, shape=[40, 7, 7]), lines)
      rnn(reshape(x, shape=[14, 10, 1, 12]), slice(cells, axis=1, size=12), state)
      gru(reshape(slice(x, axis=3, size=6), shape=[4, 10, 1, 36]), slice(cells, axis=1, size=36), state, cell_bias, reset_after=true)
      lstm(reshape(x, shape=[7, 5, 1, 48]), cells, slice(state, axis=1, size=5), slice(state, axis=1, size=5))
      softmax(x, axis=3)
      softmax(x, axis=1)
      log_softmax(x, axis=3)
      log_softmax(x, axis=1)
      layer_norm(x, row, row) |> relu
      rms_norm(x, row)
      add(other, x)
      sub(other, x)
      mul(other, x)
      div(other, x)
      pow(abs(other), x)
      max(x, other)
      max(other, x)
      min(x, other)
      min(other, x)
      mod(other, x)
      rem(other, x)
      prelu(x, other)
      prelu(neg(abs(other)), x)
      gate(x, abs(other))
      where(less(x, 0), 0, x)
      cast(x, type="f32")
      identity(x)
      name_classes(x, picks)
      expand(volume, shape=[2, 2, 20, 6, 7])
      transpose(x, perm=[0, 3, 1, 2])
      concat(other, x, axis=1)
      pad(x, pads=[0, 0, 1, 1, 0, 0, 1, 1], mode="reflect")
      gather(x, picks, axis=3)
      gather_elements(rows, expand(picks, shape=[240, 7]), axis=1)
      gather_nd(x, both)
      scatter_nd(other, both, x, update="max")
      scatter_nd(x, first, slice(other, axis=0, size=1), update="min")
      dequantize(quantize(x, scale, zero), scale, zero)
      matmul_integer(quantize(rows, scale, zero), bytes, zero, none) |> cast(_, type="f32") |> mul(_, scale) |> relu
      sigmoid_cross_entropy(x, abs(other))
      squared_error(x, other)
      softmax_cross_entropy(rows, labels)
      conv_weights_gradient(x, other, kernel=[1, 1])
      conv_weights_gradient(other, x, kernel=[1, 1])
      max_pool_gradient(other, x, kernel=[3, 3], pads=[1, 1, 1, 1])
      avg_pool_gradient(other, x, kernel=[3, 3], pads=[1, 1, 1, 1])
      """;

  /** The results in which a NaN decides something, and does not show. */
  private static final String HIDING =
      """
      equal(x, x)
      less(x, other)
      less_or_equal(x, other)
      greater(x, other)
      greater_or_equal(x, other)
      where(equal(x, x), x, 0)
      gate(other, x)
      attention(x, other, other, causal=true, nan_to_zero=true)
      cast(x, type="bool")
      arg_sort(x, axis=3, size=1, descending=true)
      nonzero(cast(x, type="bool"), size=400)
      count_nonzero(cast(x, type="bool"))
      dense_rank(rows)
      index_of(x, row)
      tree_ensemble(rows, roots, splits, slice(row, axis=0, size=3), matrix)
      non_max_suppression(reshape(other, shape=[21, 20, 4]), reshape(x, shape=[21, 4, 20]), 0.5, size=3)
      max_pool_gradient(x, other, kernel=[3, 3], pads=[1, 1, 1, 1])
      max_pool_gradient(x, other, kernel=[1, 1])
      """;

  private static final List<String> CASES = (KEEPING + HIDING).lines().toList();

  private NanCases() {}

  /** Returns a graph with an output for each case. */
  public static Graph graph() {
    return CaseGraph.of("x: f32[2, 20, 6, 7], other: f32[2, 20, 6, 7]", OPERANDS, CASES);
  }

  /**
   * Puts NaN and each infinity at the first, the last and some other elements in turn. Each result
   * must be the evaluator's, and must have a NaN if it is to keep one.
   */
  public static void check(UnaryOperator<Map<String, Tensor>> model, Tolerance tolerance) {
    Graph graph = graph();
    List<String> faults = new ArrayList<>();
    Set<String> withNan = new HashSet<>();
    for (float poison : new float[] {Float.NaN, Float.NEGATIVE_INFINITY, Float.POSITIVE_INFINITY}) {
      for (int at : new int[] {0, 355, 1_193, COUNT - 1}) {
        RandomTensors random = new RandomTensors(at);
        Tensor x = random.uniform(-2, 2, SHAPE);
        x.setDouble(at, poison);
        Map<String, Tensor> inputs = Map.of("x", x, "other", random.uniform(-2, 2, SHAPE));
        Map<String, Tensor> expected = Evaluator.run(graph, inputs);
        Map<String, Tensor> actual = model.apply(inputs);
        for (int i = 0; i < CASES.size(); i++) {
          String place = "%s with %s at %s: ".formatted(CASES.get(i), poison, at);
          Tensor y = actual.get(CaseGraph.output(i));
          tolerance
              .mismatch(expected.get(CaseGraph.output(i)), y)
              .ifPresent(why -> faults.add(place + why));
          if (Float.isNaN(poison) && hasNan(y)) {
            withNan.add(CASES.get(i));
          }
        }
      }
    }
    assertThat(faults).isEmpty();
    assertThat(withNan).containsExactlyInAnyOrderElementsOf(KEEPING.lines().toList());
  }

  private static boolean hasNan(Tensor y) {
    return IntStream.range(0, y.elementCount()).anyMatch(i -> Double.isNaN(y.getDouble(i)));
  }
}
