package dev.ingot.ir.graph;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Results that can be worked out on paper. The compiler's tests hold the rest to ONNX Runtime. */
class EvaluatorTest {
  private static final String OPERANDS =
      """
      param v: f32[3] = [-1, 0.5, 2]
      param m: f32[2, 3] = [[1, 2, 3], [4, 5, 6]]
      param line: f32[1, 1, 4] = [[[1, 2, 3, 4]]]
      param taps: f32[1, 1, 2] = [[[1, 10]]]
      param i: i64[2] = [-1, 0]
      param k: i64[2] = [-7, 7]
      param two: i64[] = 2
      param zero: u8[] = 128
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          erf(v)                                     ; f32[3] = [-0.8427008, 0.5204999, 0.9953223]
          gelu(v)                                    ; f32[3] = [-0.1586553, 0.3457312, 1.9544997]
          hardswish(v)                               ; f32[3] = [-0.3333333, 0.2916667, 1.6666667]
          softsign(v)                                ; f32[3] = [-0.5, 0.3333333, 0.6666667]
          swish(v, alpha=2)                          ; f32[3] = [-0.1192029, 0.3655293, 1.9640276]
          round_f16(div(v, 3))                       ; f32[3] = [-0.33325195, 0.16662598, 0.6665039]
          round_bf16(div(v, 3))                      ; f32[3] = [-0.33398438, 0.16699219, 0.66796875]
          tan(v)                                     ; f32[3] = [-1.5574077, 0.5463025, -2.1850399]
          thresholded_relu(v, alpha=0.5)             ; f32[3] = [0, 0, 2]
          sub(v, m)                                  ; f32[2, 3] = [[-2, -1.5, -1], [-5, -4.5, -4]]
          div(k, two)                                ; i64[2] = [-3, 3]
          mod(k, two)                                ; i64[2] = [1, 1]
          less(v, 0.5)                               ; bool[3] = [true, false, false]
          quantize(v, 0.01, zero)                    ; u8[3] = [28, 178, 255]
          linear(v, m) |> div(6, _)                  ; f32[2] = [1, 0.5714286]
          matmul(m, m, y_perm=[1, 0])                ; f32[2, 2] = [[14, 32], [32, 77]]
          conv(line, taps, dilations=[2], pads=[1, 0]) ; f32[1, 1, 3] = [[[20, 31, 42]]]
          conv_transpose(taps, taps, strides=[3], pads=[0, -1]) ; f32[1, 1, 6] = [[[1, 10, 0, 10, 100, 0]]]
          max_pool(neg(line), kernel=[2], strides=[2], pads=[1, 1]) ; f32[1, 1, 3] = [[[-1, -2, -4]]]
          avg_pool(line, kernel=[2], strides=[2], pads=[1, 1], counted_pads=[1, 0]) ; f32[1, 1, 3] = [[[0.5, 2.5, 4]]]
          resize(taps, shape=[1, 1, 4], mode="linear") ; f32[1, 1, 4] = [[[1, 3.25, 7.75, 10]]]
          resize(v, shape=[2], mode="linear", coordinates="tf_crop_and_resize", region=[0, 1e30], extrapolation=7) ; f32[2] = [-1, 7]
          reduce_mean(m, axes=[-1])                  ; f32[2, 1] = [[2], [5]]
          softmax(m, axis=0)                         ; f32[2, 3] = [[0.0474259, 0.0474259, 0.0474259], [0.9525741, 0.9525741, 0.9525741]]
          layer_norm(taps, epsilon=0)                ; f32[1, 1, 2] = [[[-1, 1]]]
          pad(v, pads=[3, 1], mode="reflect")        ; f32[7] = [0.5, 2, 0.5, -1, 0.5, 2, 0.5]
          slice(m, axis=1, start=2, size=2, step=-2) ; f32[2, 2] = [[3, 1], [6, 4]]
          concat(m, reshape(v, shape=[-1, 3]), axis=0) ; f32[3, 3] = [[1, 2, 3], [4, 5, 6], [-1, 0.5, 2]]
          gather(m, i, axis=1)                       ; f32[2, 2] = [[3, 1], [6, 4]]
          gather_nd(m, i)                            ; f32[] = 4
          cum_sum(m, axis=1)                         ; f32[2, 3] = [[1, 3, 6], [4, 9, 15]]
          arg_sort(v, axis=0, size=2, descending=true) ; i64[2] = [2, 1]
          sigmoid_cross_entropy(v, 1)                ; f32[3] = [1.3132617, 0.474077, 0.126928]
          """)
  void computes(String expression, String expected) {
    Map<String, Tensor> results =
        run("(y, expected)", "y = " + expression + " param expected: " + expected);
    assertThat(
            new Tolerance.Elementwise(1e-6, 1e-7)
                .mismatch(results.get("expected"), results.get("y")))
        .isEmpty();
  }

  @Test
  void namesTheNodeWhoseIndexIsOutOfRange() {
    assertThatThrownBy(() -> run("(y)", "y = gather(v, k, axis=0)"))
        .hasMessage("<text>:10:5: index -7 is out of range for a size of 3");
  }

  private static Map<String, Tensor> run(String outputs, String body) {
    return Evaluator.run(
        GraphParser.parse("graph g() -> " + outputs + " {\n" + OPERANDS + body + "}"), Map.of());
  }
}
