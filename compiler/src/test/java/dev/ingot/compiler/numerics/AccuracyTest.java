package dev.ingot.compiler.numerics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.ElementwiseOps;
import dev.ingot.compiler.numerics.AccuracySweep.Host;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Trait;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Cpu;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each pointwise function keeps the error that the manual states, on every path of the CPU. */
class AccuracyTest {
  @ParameterizedTest
  @CsvSource({
    "DEFAULT, NONE, false",
    "DEFAULT, LINEAR, true",
    "DEFAULT, DEPTHWISE, true",
    "DEFAULT, CONV_3D, false",
    "NO_JIT_KERNELS, NONE, false",
    "NO_JIT_KERNELS, LINEAR, false",
    "NO_JIT_KERNELS, DEPTHWISE, false"
  })
  void keepsItsBoundInKernels(CpuPath path, Host host, boolean flushes) {
    AccuracySweep sweep = new AccuracySweep(host);
    path.use(sweep.graph(), model -> sweep.check(model::run, flushes));
  }

  @Test
  void keepsItsBoundInConstantFolding() {
    AccuracySweep sweep = new AccuracySweep(Host.NONE);
    Graph graph = sweep.graph();
    sweep.check(inputs -> Evaluator.run(graph, inputs), false);
  }

  @ParameterizedTest
  @EnumSource
  void roundsLogCorrectlyAtPowersOfTwo(CpuPath path) {
    float[] powers = new float[149 + 128];
    float[] logs = new float[powers.length];
    for (int i = 0; i < powers.length; i++) {
      powers[i] = Math.scalb(Float.MIN_VALUE, i);
      logs[i] = (float) ((i - 149) * Math.log(2));
    }
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[n, 1]) -> (alone, fused) {
              param w: f32[1, 1] = ones
              alone = log(x)
              fused = log(linear(x, w))
            }
            """);
    path.use(
        graph,
        model ->
            assertThat(model.run(Map.of("x", Tensor.of(powers, powers.length, 1))).values())
                .allSatisfy(y -> assertThat(y.toFloatArray()).containsExactly(logs)));
  }

  @ParameterizedTest
  @EnumSource
  void softmaxKeepsSubnormalResults(CpuPath path) {
    Graph graph = GraphParser.parse("graph g(x: f32[1, 5]) -> (y) {\n y = softmax(x, axis=1)\n}");
    Tensor x = Tensor.of(new float[] {0, -90, -95, -103, -1e4f}, 1, 5);
    path.use(
        graph,
        model -> {
          Tensor y = model.run(Map.of("x", x)).get("y");
          for (int i = 0; i < 5; i++) {
            assertThat(Math.abs(y.getDouble(i) - Math.exp(x.getDouble(i))))
                .isLessThanOrEqualTo(Float.MIN_VALUE);
          }
        });
  }

  /** The sweep can show the overflow of that code only on a processor that runs it. */
  @ParameterizedTest
  @CsvSource({"AVX2, true", "AVX512, false"})
  void keepsGeluFromOneDnnWhereItOverflows(Cpu cpu, boolean fuses) {
    Graph graph =
        GraphParser.parse(
            """
            # Weights that are no constant leave the convolution to oneDNN.
            graph g(x: f32[1, 32, 8, 8], w: f32[32, 32, 3, 3]) -> (y) {
              y = gelu(conv(x, w))
            }
            """);
    Map<String, Tensor> inputs =
        Map.of(
            "x",
            Tensor.zeros(ElementType.F32, 1, 32, 8, 8),
            "w",
            Tensor.zeros(ElementType.F32, 32, 32, 3, 3));
    CpuPath.DEFAULT.use(
        graph,
        model ->
            assertThat(model.plan(inputs, cpu, 1))
                .filteredOn(step -> step.kind().equals("conv"))
                .extracting(step -> !step.postOps().isEmpty())
                .containsExactly(fuses));
  }

  @ParameterizedTest
  @CsvSource({"AVX2, true", "AVX512, false"})
  void keepsGeluFromOneDnnAfterIntegerSumsToo(Cpu cpu, boolean fuses) {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: u8[1, 32, 8, 8], w: i8[32, 32, 3, 3], xz: u8[], wz: i8[]) -> (y) {
              y = gelu(cast(conv_integer(x, w, xz, wz), type="f32"))
            }
            """);
    Map<String, Tensor> inputs =
        Map.of(
            "x", Tensor.zeros(ElementType.U8, 1, 32, 8, 8),
            "w", Tensor.zeros(ElementType.I8, 32, 32, 3, 3),
            "xz", Tensor.zeros(ElementType.U8),
            "wz", Tensor.zeros(ElementType.I8));
    CpuPath.DEFAULT.use(
        graph,
        model ->
            assertThat(model.plan(inputs, cpu, 1))
                .filteredOn(step -> step.kind().equals("conv"))
                .extracting(step -> step.postOps().contains("gelu_erf"))
                .containsExactly(fuses));
  }

  @Test
  void everyFunctionHasBound() {
    Stream<Op> binary = Stream.<Op>of(Binary.values()).filter(op -> op.has(Trait.BINARY));
    assertThat(ErrorBound.ALL.stream().map(ErrorBound::op))
        .hasSameElementsAs(Stream.concat(ElementwiseOps.all(), binary).map(Op::mnemonic).toList());
  }

  @Test
  void manualStatesEachBound() throws IOException {
    List<String> lines = Files.readAllLines(Path.of("../docs/accuracy.md"));
    for (ErrorBound bound : ErrorBound.ALL) {
      String ulps = BigDecimal.valueOf(bound.ulps()).stripTrailingZeros().toPlainString();
      String row = "\\|[^|]*`%s`[^|]*\\| %s \\|.*".formatted(bound.op(), ulps);
      assertThat(lines).as(bound.call()).anyMatch(line -> line.matches(row));
    }
  }
}
