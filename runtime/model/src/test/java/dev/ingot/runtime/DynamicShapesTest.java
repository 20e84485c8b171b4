package dev.ingot.runtime;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.isa.Isa;
import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.lowering.Method;
import dev.ingot.runtime.plan.GuardedArena;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Processor;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a new batch, length or image size costs, counted in JIT kernels and in their calls. */
class DynamicShapesTest {
  private static final byte[] WEIGHTS = ModelLoader.weights(List.of(Tensor.zeros(F32, 1 << 16)));
  private static final WindowGeometry SAME = WindowGeometry.of(2).pads(1, 1, 1, 1);

  private interface Body extends BiFunction<ProgramBuilder, Value, KernelBuilder> {}

  private static Program program(Dims x, Body body) {
    return ProgramBuilder.record(
        Map.of("x", new ValueType(F32, x)), k -> k.output(body.apply(k, k.input(0)).as("y")));
  }

  private static Value weight(ProgramBuilder k, long... shape) {
    return k.weight("w", F32, WeightFormat.HEADER_BYTES, shape);
  }

  private static Machine machine(Isa isa) {
    return new Machine(new Processor(isa, 2, 1 << 20), Method.GENERATED);
  }

  private static Arguments sized(String name, LongFunction<Dims> x, Body body) {
    return Arguments.of(name, (LongFunction<Program>) n -> program(x.apply(n), body));
  }

  static Stream<Arguments> programsOfOneSize() {
    return Stream.of(
        sized("a GEMM's rows", n -> Dims.of(n, 40), (k, x) -> k.linear(x, weight(k, 72, 40), null)),
        sized(
            "attention's length",
            n -> Dims.of(1, 8, n, 16),
            (k, x) -> k.attention(x, x, x, null, 1)),
        sized(
            "attention's length under a full mask",
            n -> Dims.of(n, n),
            (k, x) -> {
              Value q = k.binary(ADD, weight(k, 1, 16), x.sliced(1, 0, 1, 1)).as("q");
              return k.attention(q, q, q, x, 1);
            }),
        sized("a norm's rows", n -> Dims.of(n, 40), (k, x) -> k.layerNorm(x, null, null, 1e-5f)),
        sized("a norm's length", n -> Dims.of(3, n), (k, x) -> k.layerNorm(x, null, null, 1e-5f)),
        sized("a softmax's length", n -> Dims.of(3, n), (k, x) -> k.softmax(x, 1)),
        sized(
            "a pointwise op's planes",
            n -> Dims.of(1, 3, n),
            (k, x) -> k.binary(MUL, x, weight(k, 3, 1))),
        sized(
            "a first convolution's image",
            n -> Dims.of(1, 3, 5, n),
            (k, x) -> k.conv(x, weight(k, 16, 3, 3, 3), null, SAME, 1)),
        sized(
            "a depthwise convolution's image",
            n -> Dims.of(1, 6, n, 16),
            (k, x) -> k.conv(x.transposed(0, 3, 1, 2), weight(k, 16, 1, 3, 3), null, SAME, 16)));
  }

  /** The small sizes meet each remainder of the loops, which is all that kernels may know. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("programsOfOneSize")
  void generatesNoKernelForNewValuesOf(String what, LongFunction<Program> program) {
    for (Isa isa : Isa.values()) {
      Set<JitKernel> family = new HashSet<>();
      LongStream.concat(LongStream.range(4, 32), LongStream.range(128, 240))
          .forEach(size -> family.addAll(jitKernels(isa, program.apply(size))));
      assertThat(family).isNotEmpty();
      for (long size : new long[] {251, 300, 333, 509, 640}) {
        assertThat(jitKernels(isa, program.apply(size)))
            .as("%s at %d", isa, size)
            .isSubsetOf(family);
      }
    }
  }

  @Test
  void bindsOneSeriesOfTasksForAllPanelsOfAGemm() {
    LongFunction<Program> gemm =
        columns -> program(Dims.of(64, 32), (k, x) -> k.linear(x, weight(k, columns, 32), null));
    assertThat(calls(gemm.apply(2048))).isEqualTo(calls(gemm.apply(512)));
  }

  @Test
  void bindsOneSeriesOfTasksForAllHeadsOfAttention() {
    LongFunction<Program> attention =
        heads -> program(Dims.of(1, heads, 50, 16), (k, x) -> k.attention(x, x, x, null, 1));
    assertThat(calls(attention.apply(64))).isEqualTo(calls(attention.apply(8)));
  }

  /** The first attention reads one tensor three times, and the second differs in its scale. */
  @Test
  void givesLayersThatShareTheirTasksTheirOwnMemory() {
    Script.check(
        0,
        Machine.each(),
        s -> {
          Value x = s.input(F32, 1, 8, 9, 16);
          Value y = s.input(F32, 1, 8, 9, 16);
          Value z = s.input(F32, 1, 8, 9, 16);
          s.k.output(s.k.attention(x, x, x, null, 1).as("self"));
          s.k.output(s.k.attention(x, y, z, null, 0.5f).as("scaled"));
          s.k.output(s.k.attention(x, y, z, null, 1).as("cross"));
          s.k.output(s.k.attention(z, x, y, null, 1).as("rotated"));
          s.k.output(s.k.layerNorm(x, null, null, 1e-5f).as("first"));
          s.k.output(s.k.layerNorm(y, null, null, 1e-5f).as("second"));
          s.k.output(s.k.layerNorm(z, null, null, 1).as("damped"));
        });
  }

  private static List<JitKernel> jitKernels(Isa isa, Program program) {
    return machine(isa)
        .lower(program, WEIGHTS, (schedule, constants) -> GuardedArena.jitKernels(schedule));
  }

  private static long calls(Program program) {
    return machine(Isa.AVX2)
        .lower(program, WEIGHTS, (schedule, constants) -> GuardedArena.calls(schedule));
  }
}
