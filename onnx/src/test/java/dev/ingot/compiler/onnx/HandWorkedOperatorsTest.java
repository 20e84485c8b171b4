package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;
import static dev.ingot.tensor.ElementType.I64;

import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The operators, and the uses of others, that the oracle lacks. Results are worked out by hand. */
class HandWorkedOperatorsTest {
  @TempDir Path folder;

  /** A use, and its outputs. */
  record Known(OperatorCase use, Tensor... outputs) {
    @Override
    public String toString() {
      return use.toString();
    }
  }

  private static Tensor line(float... values) {
    return Tensor.of(values, values.length);
  }

  static Stream<Known> all() {
    return Stream.concat(layers(), linearAttention());
  }

  private static Stream<Known> layers() {
    return Stream.of(
        new Known(
            of(26, "CumProd", "exclusive", 1, "reverse", 1).in(line(2, 3, 4)).scalar(I64, 0),
            line(12, 4, 1)),
        new Known(
            of(20, "DFT", "inverse", 1, "onesided", 1)
                .in(line(10, 0, -2, 2, -2, 0).reshape(1, 3, 2)),
            line(1, 2, 3, 4).reshape(1, 4, 1)),
        // The first tap moves down and right by a half, and the second a half out of the image.
        new Known(
            of(22, "DeformConv")
                .in(line(1, 2, 3, 4).reshape(1, 1, 2, 2))
                .constant(line(1, 10).reshape(1, 1, 1, 2))
                .in(line(0.5f, 0, 0.5f, 0, 0, 0, 0.5f, 0).reshape(1, 4, 2, 1))
                .floats(100)
                .in(line(1, 1, 1, 0.5f).reshape(1, 2, 2, 1)),
            line(112.5f, 123).reshape(1, 1, 2, 1)),
        new Known(
            of(27, "CausalConvWithState")
                .in(line(3, 4).reshape(1, 1, 2))
                .constant(line(100, 10, 1).reshape(1, 1, 3))
                .floats(0.5f)
                .in(line(1, 2).reshape(1, 1, 2))
                .outputs(2),
            line(123.5f, 234.5f).reshape(1, 1, 2),
            line(3, 4).reshape(1, 1, 2)),
        new Known(
            of(24, "TensorScatter", "mode", "circular")
                .in(line(1, 2, 3, 4, 5, 6).reshape(2, 3, 1))
                .in(line(10, 20, 30, 40).reshape(2, 2, 1))
                .in(Tensor.of(new long[] {0, 2}, 2)),
            line(10, 20, 3, 40, 5, 30).reshape(2, 3, 1)),
        new Known(
            of(14, "RNN", "layout", 1, "activations", List.of("Relu"))
                .in(line(1, 2, 3, 10, 20, 30).reshape(2, 3, 1))
                .constant(line(1).reshape(1, 1, 1))
                .constant(line(2).reshape(1, 1, 1))
                .outputs(2),
            line(1, 4, 11, 10, 40, 110).reshape(2, 3, 1, 1),
            line(11, 110).reshape(2, 1, 1)));
  }

  /** Two heads of queries share a state of one element, which starts at 4 and then halves. */
  private static Stream<Known> linearAttention() {
    float half = (float) Math.log(0.5);
    Function<String, OperatorCase> start =
        rule ->
            of(27, "LinearAttention", "q_num_heads", 2, "kv_num_heads", 1, "update_rule", rule)
                .in(line(1, 10, 1, 10).reshape(1, 2, 2))
                .in(line(1, 2).reshape(1, 2, 1))
                .in(line(6, 10).reshape(1, 2, 1))
                .in(line(4).reshape(1, 1, 1, 1))
                .in(line(half, half).reshape(1, 2, 1))
                .outputs(2);
    return Stream.of(
        new Known(
            start.apply("gated"),
            line(8, 80, 24, 240).reshape(1, 2, 2),
            line(24).reshape(1, 1, 1, 1)),
        new Known(
            start.apply("gated_delta").in(line(0.5f, 0.25f).reshape(1, 2, 1)),
            line(4, 40, 5, 50).reshape(1, 2, 2),
            line(5).reshape(1, 1, 1, 1)));
  }

  @ParameterizedTest
  @MethodSource("all")
  void givesTheKnownResult(Known known) {
    known.use.check(folder, known.outputs);
  }
}
