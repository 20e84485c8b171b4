package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.ElementwiseOps;
import dev.ingot.compiler.Ingot;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Ops;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.dnnl.HostLibrary;
import dev.ingot.runtime.primitive.PrimitiveLibrary.Bf16;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** NaN stays NaN through every op, on every path of the CPU. */
class NanTest {
  /** The ops that compute nothing from floats of the graph. */
  private static final String WITHOUT_FLOATS =
      "and|or|xor|not|bit_.*|shift_.*|iota|define_size|guard|assert|sizes|sync|conv_integer|decompress|embedding_bag|embedding_bag_push";

  @ParameterizedTest
  @EnumSource
  void eachOpTreatsNanAndInfinitiesAsTheEvaluatorDoes(CpuPath path) {
    path.use(NanCases.graph(), model -> NanCases.check(model::run, Tolerance.standard()));
  }

  @Test
  void bf16KeepsNanToo() {
    System.setProperty(HostLibrary.EMULATE_BF16, "true");
    try {
      assumeTrue(new HostLibrary().bf16() != Bf16.NONE, "this processor cannot multiply in bf16");
      CompileOptions options = CompileOptions.defaults().withPrecision(Precision.BF16);
      try (Model model = Ingot.compile(NanCases.graph(), options).load()) {
        NanCases.check(model::run, new Tolerance.Elementwise(0.05, 0.5));
      }
    } finally {
      System.clearProperty(HostLibrary.EMULATE_BF16);
    }
  }

  @Test
  void everyOpHasCase() {
    Stream<Op> tried =
        NanCases.graph().nodes().stream()
            .flatMap(node -> node.computation().stream())
            .map(computation -> computation.head().op());
    List<Op> needed =
        Ops.all().stream().filter(op -> !op.mnemonic().matches(WITHOUT_FLOATS)).toList();
    assertThat(Stream.concat(tried, ElementwiseOps.all())).containsAll(needed);
  }

  /** Where oneDNN rectifies, it does so by a detour, which must not leave a negative zero. */
  @ParameterizedTest
  @EnumSource
  void rectifiersGivePositiveZero(CpuPath path) {
    String graph =
        """
        graph g(x: f32[1, 1, 2, 1, 1]) -> (a, b) {
          param w: f32[1, 1, 1, 1, 1] = ones
          a = conv(x, w) |> relu |> reciprocal
          b = conv(x, w) |> clip(_, min=0, max=6) |> reciprocal
        }
        """;
    Tensor x = Tensor.of(new float[] {-1, Float.NEGATIVE_INFINITY}, 1, 1, 2, 1, 1);
    path.use(
        GraphParser.parse(graph),
        model ->
            assertThat(model.run(Map.of("x", x)).values())
                .allSatisfy(
                    y -> assertThat(y.toFloatArray()).containsOnly(Float.POSITIVE_INFINITY)));
  }
}
