package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.ir.op.Unary.RELU;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Which steps a program becomes where Ingot generates no JIT kernels. Every program is also checked
 * for its results.
 */
class PlanTest {
  private static final long[] IMAGE = {1, 16, 6, 6};

  @BeforeAll
  static void leaveKernelsToOneDnn() {
    System.setProperty(HostMachine.JIT_PROPERTY, "false");
  }

  @AfterAll
  static void allowJitKernels() {
    System.clearProperty(HostMachine.JIT_PROPERTY);
  }

  private static KernelBuilder conv(Script s, Value x) {
    return s.k.conv(
        x,
        s.weight(F32, 16, 16, 3, 3),
        s.weight(F32, 16),
        WindowGeometry.of(2).pads(1, 1, 1, 1),
        1);
  }

  private static Value layer(Script s) {
    return conv(s, s.input(F32, IMAGE)).then(Unary.TANH).as(s.name());
  }

  @Test
  void sumsDeadResidualInPlace() {
    Run run =
        Script.check(
            0,
            s -> {
              Value residual = layer(s);
              s.k.output(
                  conv(s, conv(s, residual).then(Unary.TANH).as("branch"))
                      .then(ADD, residual)
                      .then(RELU)
                      .as("y"));
            });
    assertThat(run.step("y", "conv").postOps()).containsExactly("sum", "relu");
    assertThat(run.step("y", "conv").sumsInPlace()).isTrue();
  }

  static Stream<Arguments> residualsThatMustSurvive() {
    Map<String, BiFunction<Script, Value, Value>> cases = new LinkedHashMap<>();
    cases.put("an input", (s, x) -> s.input(F32, 1, 6, 6, 16).transposed(0, 3, 1, 2));
    cases.put("a weight", (s, x) -> s.weight(F32, IMAGE));
    cases.put("the source", (s, x) -> x);
    cases.put("a view of the source", (s, x) -> x.transposed(0, 2, 3, 1).transposed(0, 3, 1, 2));
    cases.put("an alias of the source", (s, x) -> s.k.cast(x, F32).as("alias"));
    cases.put(
        "an output",
        (s, x) -> {
          Value residual = layer(s);
          s.k.output(residual);
          return residual;
        });
    cases.put(
        "an alias of an output",
        (s, x) -> {
          Value residual = layer(s);
          s.k.output(residual.sliced(2, 1, 2, 1));
          return s.k.cast(residual, F32).as("alias");
        });
    return cases.entrySet().stream().map(entry -> Arguments.of(entry.getKey(), entry.getValue()));
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("residualsThatMustSurvive")
  void keepsResidualThatIs(String what, BiFunction<Script, Value, Value> residual) {
    Run run =
        Script.check(
            0,
            s -> {
              Value x = layer(s);
              s.k.output(conv(s, x).then(ADD, residual.apply(s, x)).as("y"));
            });
    assertThat(run.step("y", "conv").postOps()).containsExactly("add");
  }

  @ParameterizedTest
  @CsvSource({"1, 3000", "3, 600"})
  void addsResidualAfterActivationOfLongSum(int kernel, int channels) {
    Script.check(
        0,
        s -> {
          Value residual = s.convolved(Dims.of(1, 16, 2, 2));
          Value x = s.input(F32, 1, channels, kernel + 1, kernel + 1);
          s.k.output(
              s.k
                  .conv(
                      x, s.weight(F32, 16, channels, kernel, kernel), null, WindowGeometry.of(2), 1)
                  .then(RELU)
                  .then(ADD, residual)
                  .as("y"));
          Value rows = s.k.unary(Unary.NEG, s.input(F32, 3, 16)).as("rows");
          s.k.output(
              s.k
                  .linear(s.input(F32, 3, 4000), s.weight(F32, 16, 4000), null)
                  .then(RELU)
                  .then(ADD, rows)
                  .as("z"));
        });
  }

  @Test
  void keepsResidualThatIsReadLater() {
    Run run =
        Script.check(
            0,
            s -> {
              Value residual = layer(s);
              Value y = conv(s, layer(s)).then(ADD, residual).as("y");
              s.k.output(s.k.binary(MUL, y, residual.transposed(0, 1, 3, 2)).as("z"));
            });
    assertThat(run.steps()).noneMatch(PlanStep::sumsInPlace);
  }

  @Test
  void runsChannelsLastGraphWithoutReorders() {
    Run run =
        Script.check(
            0,
            s -> {
              Value x = s.input(F32, 1, 6, 6, 16);
              Value t =
                  conv(s, x.transposed(0, 3, 1, 2))
                      .thenTransposed(0, 2, 3, 1)
                      .then(ADD, x)
                      .then(Unary.TANH)
                      .as("t");
              s.k.output(
                  conv(s, t.transposed(0, 3, 1, 2))
                      .thenTransposed(0, 2, 3, 1)
                      .then(MUL, s.weight(F32, 16))
                      .as("y"));
            });
    assertThat(run.kinds()).containsExactly("conv", "conv");
  }

  @Test
  void blocksChannelsOnlyInDepthwiseNetworks() {
    Consumer<Script> dense = s -> s.k.output(conv(s, layer(s)).as("y"));
    assertThat(Script.check(0, dense).step("y", "conv").result()).endsWith(" channels-last");
    assertThat(Script.check(0, dense.andThen(Script::favourBlocks)).step("y", "conv").result())
        .contains(" with channels in blocks of ");
  }

  @Test
  void writesOutPaddingThatFillsWholeWindows() {
    Run run =
        Script.check(
            2,
            s ->
                s.k.output(
                    s.k
                        .conv(
                            s.input(F32, 2, 2, 2),
                            s.weight(F32, 16, 1, 1),
                            s.weight(F32, 16),
                            WindowGeometry.of(1).pads(0, 2),
                            2)
                        .then(RELU)
                        .as("y")));
    assertThat(run.steps().get(0).result()).startsWith("f32[2, 2, 2]").endsWith("(strided)");
  }

  @Test
  void runsNarrowUpsamplingAsMatmul() {
    Run run =
        Script.check(
            0,
            s ->
                s.k.output(
                    s.k
                        .convTranspose(
                            layer(s),
                            s.weight(F32, 16, 1, 2, 2),
                            s.weight(F32, 1),
                            WindowGeometry.of(2).strides(2, 2),
                            1)
                        .as("y")));
    assertThat(run.kinds()).contains("matmul").doesNotContain("conv_transpose");
  }

  @Test
  void mergesNeighbouringScalarsIntoOneLinearPostOp() {
    Run run =
        Script.check(
            0,
            s ->
                s.k.output(
                    conv(s, layer(s))
                        .then(MUL, s.weight(F32, 1))
                        .then(ADD, s.k.scalar(3))
                        .thenReversed(Binary.SUB, s.k.scalar(1))
                        .then(RELU)
                        .as("y")));
    assertThat(run.step("y", "conv").postOps()).containsExactly("linear", "relu");
  }

  @Test
  void continuesPostOpsThatAreTooManyForOnePrimitive() {
    Run run =
        Script.check(
            0,
            s -> {
              KernelBuilder kernel = conv(s, layer(s));
              IntStream.range(0, 40)
                  .forEach(i -> kernel.then(Unary.TANH).then(ADD, s.k.scalar(i % 3 - 1)));
              s.k.output(kernel.as("y"));
            });
    assertThat(run.step("y", "conv").postOps()).hasSize(32);
    assertThat(run.steps()).noneMatch(step -> step.implementation().contains("ref"));
  }

  /** Several sequences have two batch axes, whose strides oneDNN cannot be trusted with. */
  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void readsTheHeadsOfOneSequenceThroughViews(long n) {
    Run run =
        Script.check(
            0,
            s -> {
              Value merged =
                  s.k.linear(s.input(F32, n, 5, 8), s.weight(F32, 3 * 32, 8), null).as("qkv");
              IntFunction<Value> part =
                  i -> merged.sliced(2, 32L * i, 32, 1).reshaped(n, 5, 4, 8).transposed(0, 2, 1, 3);
              Value heads =
                  s.k
                      .attention(
                          part.apply(0),
                          part.apply(1),
                          part.apply(2),
                          s.input(F32, n, 1, 1, 5),
                          0.3f)
                      .thenTransposed(0, 2, 1, 3)
                      .as("heads");
              s.k.output(s.k.linear(heads.reshaped(n, 5, 32), s.weight(F32, 8, 32), null).as("y"));
            });
    assertThat(run.kinds().contains("reorder")).isEqualTo(n > 1);
    assertThat(run.kinds()).doesNotContain("copy");
    assertThat(run.steps()).noneMatch(step -> step.implementation().matches(".*ref.*|java"));
  }

  @Test
  void fusesDequantizationIntoIntegerMatmul() {
    Run run =
        Script.check(
            0,
            s ->
                s.k.output(
                    s.k
                        .matmulInteger(
                            s.input(U8, 6, 64),
                            s.weight(I8, 64, 32),
                            s.input(U8),
                            s.k.integers(I8, 0))
                        .thenCast(F32)
                        .then(MUL, s.weight(F32, 32))
                        .then(ADD, s.weight(F32, 32))
                        .as("y")));
    assertThat(run.steps()).last().isEqualTo(run.step("y", "matmul"));
    assertThat(run.step("y", "matmul").result()).startsWith("f32");
    assertThat(run.step("y", "matmul").implementation()).doesNotContain("ref");
  }

  @Test
  void poolsGloballyWithoutLeavingTheFormat() {
    Run run =
        Script.check(0, s -> s.k.output(s.k.reduce(Reduce.REDUCE_MEAN, layer(s), 2, 3).as("y")));
    assertThat(
            run.steps().stream()
                .filter(step -> step.node().equals("y"))
                .findFirst()
                .orElseThrow()
                .implementation())
        .startsWith("jit");
  }

  @Test
  void passesInputsWeightsAndViewsThroughAsOutputs() {
    Run run =
        Script.check(
            0,
            s -> {
              Value x = s.input(F32, 3, 4);
              List.of(
                      x,
                      x,
                      s.weight(F32, 2, 5).transposed(1, 0),
                      x.sliced(1, 3, 4, -1),
                      s.k.scalar(2).expanded(2, 2),
                      x.sliced(0, 0, 0, 1))
                  .forEach(s.k::output);
            });
    assertThat(run.results().get(0)).isNotSameAs(run.results().get(1));
  }

  @Test
  void lowersTwentyThousandKernelsAndViews() {
    Run run =
        Run.of(
            k -> {
              Value x = k.input(0);
              for (int i = 0; i < 20_000; i++) {
                x = k.binary(ADD, x, k.scalar(1)).as("n" + i);
              }
              for (int i = 0; i < 20_001; i++) {
                x = x.transposed(1, 0);
              }
              return x;
            },
            Tensor.of(new float[] {1, 2}, 1, 2));
    assertThat(run.result()).isEqualTo(Tensor.of(new float[] {20_001, 20_002}, 2, 1));
  }
}
