package dev.ingot.runtime.lowering;

import static dev.ingot.ir.op.Binary.ADD;
import static dev.ingot.ir.op.Binary.MUL;
import static dev.ingot.ir.op.Convolution.CONV;
import static dev.ingot.ir.op.Matmul.ATTENTION;
import static dev.ingot.ir.op.Matmul.LINEAR;
import static dev.ingot.ir.op.Normalization.LAYER_NORM;
import static dev.ingot.ir.op.Normalization.SOFTMAX;
import static dev.ingot.tensor.ElementType.F32;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.runtime.jit.JitKernel;
import dev.ingot.runtime.lowering.choice.Chooser;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.machine.TargetMachine;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Recorder;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.schedule.Task;
import dev.ingot.runtime.shape.Dims;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What a new batch, length or image size costs, counted in JIT kernels and in their calls. */
class DynamicShapesTest {
  /** Records the output for an input {@code x} that depends on the size {@code n}. */
  private interface Body {
    Value record(Recorder k, Value x, long n);
  }

  private static LongFunction<Program> programs(LongFunction<Dims> x, Body body) {
    return n ->
        Recorder.record(
            Map.of("x", new ValueType(F32, x.apply(n))),
            k -> k.output(body.record(k, k.input(0), n)));
  }

  private static Value weight(Recorder k, long... shape) {
    return k.weight("w", F32, 0, shape);
  }

  private static Arguments sized(String name, LongFunction<Dims> x, Body body) {
    return Arguments.of(name, programs(x, body));
  }

  static Stream<Arguments> programsOfOneSize() {
    return Stream.of(
        sized(
            "a GEMM's rows",
            n -> Dims.of(n, 40),
            (k, x, n) -> k.call(LINEAR, x, weight(k, 72, 40)).as("y", F32, n, 72)),
        sized(
            "attention's length",
            n -> Dims.of(1, 8, n, 16),
            (k, x, n) -> k.call(ATTENTION, x, x, x).with("scale", 1f).as("y", F32, 1, 8, n, 16)),
        sized(
            "attention's length under a full mask",
            n -> Dims.of(n, n),
            (k, x, n) -> {
              Value q = k.call(ADD, weight(k, 1, 16), x.sliced(1, 0, 1, 1)).as("q", F32, n, 16);
              return k.call(ATTENTION, q, q, q, x).with("scale", 1f).as("y", F32, n, 16);
            }),
        sized(
            "a norm's rows",
            n -> Dims.of(n, 40),
            (k, x, n) -> k.call(LAYER_NORM, x).as("y", F32, n, 40)),
        sized(
            "a norm's length",
            n -> Dims.of(3, n),
            (k, x, n) -> k.call(LAYER_NORM, x).as("y", F32, 3, n)),
        sized(
            "a softmax's length",
            n -> Dims.of(3, n),
            (k, x, n) -> k.call(SOFTMAX, x).with("axis", 1).as("y", F32, 3, n)),
        sized(
            "a pointwise op's planes",
            n -> Dims.of(1, 3, n),
            (k, x, n) -> k.call(MUL, x, weight(k, 3, 1)).as("y", F32, 1, 3, n)),
        sized(
            "a first convolution's image",
            n -> Dims.of(1, 3, 5, n),
            (k, x, n) ->
                k.call(CONV, x, weight(k, 16, 3, 3, 3))
                    .withList("pads", 1, 1, 1, 1)
                    .as("y", F32, 1, 16, 5, n)),
        sized(
            "a depthwise convolution's image",
            n -> Dims.of(1, 6, n, 16),
            (k, x, n) ->
                k.call(CONV, x.transposed(0, 3, 1, 2), weight(k, 16, 1, 3, 3))
                    .withList("pads", 1, 1, 1, 1)
                    .with("groups", 16)
                    .as("y", F32, 1, 16, 6, n)));
  }

  /** The small sizes meet each remainder of the loops, which is all that kernels may know. */
  @ParameterizedTest(name = "{0}")
  @MethodSource("programsOfOneSize")
  void generatesNoKernelForNewValuesOf(String what, LongFunction<Program> program) {
    for (TargetMachine machine :
        List.of(TargetMachine.avx2(2), TargetMachine.avx512(2), TargetMachine.neon(2))) {
      Set<JitKernel> family = new HashSet<>();
      LongStream.concat(LongStream.range(4, 32), LongStream.range(128, 240))
          .forEach(size -> family.addAll(jitKernels(machine, program.apply(size))));
      assertThat(family).isNotEmpty();
      for (long size : new long[] {251, 300, 333, 509, 640}) {
        assertThat(jitKernels(machine, program.apply(size)))
            .as("%s at %d", machine.jit(), size)
            .isSubsetOf(family);
      }
    }
  }

  @Test
  void bindsOneSeriesOfTasksForAllPanelsOfAGemm() {
    LongFunction<Program> gemm =
        programs(
            columns -> Dims.of(64, 32),
            (k, x, columns) -> k.call(LINEAR, x, weight(k, columns, 32)).as("y", F32, 64, columns));
    assertThat(callCount(gemm.apply(2048))).isEqualTo(callCount(gemm.apply(512)));
  }

  @Test
  void bindsOneSeriesOfTasksForAllHeadsOfAttention() {
    LongFunction<Program> attention =
        programs(
            heads -> Dims.of(1, heads, 50, 16),
            (k, x, heads) ->
                k.call(ATTENTION, x, x, x).with("scale", 1f).as("y", F32, 1, heads, 50, 16));
    assertThat(callCount(attention.apply(64))).isEqualTo(callCount(attention.apply(8)));
  }

  /** Lists the different JIT kernels, each of which is generated. */
  private static List<JitKernel> jitKernels(TargetMachine machine, Program program) {
    return calls(machine, program).map(Task.JitCall::jitKernel).distinct().toList();
  }

  /** Counts the calls of JIT kernels, each of which takes time to bind and room in a table. */
  private static long callCount(Program program) {
    return calls(TargetMachine.avx2(2), program).count();
  }

  private static Stream<Task.JitCall> calls(TargetMachine machine, Program program) {
    return Planner.plan(program, new RandomWeights(), machine, Chooser.favouring(Method.GENERATED))
        .steps()
        .stream()
        .filter(Step.Jit.class::isInstance)
        .flatMap(step -> ((Step.Jit) step).work().phases().stream())
        .flatMap(List::stream)
        .flatMap(task -> task.calls().stream());
  }
}
