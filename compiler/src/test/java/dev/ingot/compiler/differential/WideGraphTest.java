package dev.ingot.compiler.differential;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.offheap.NativeMemory;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds compiled models to ONNX Runtime on random graphs of lopsided shapes, with generated kernels
 * and with oneDNN's alone. For a long run, give {@code -Dingot.wideGraphs=3000}, and {@code
 * -Dingot.firstSeed=N} to start elsewhere or to repeat a failure.
 */
class WideGraphTest {
  private static final long FIRST_SEED = Long.getLong("ingot.firstSeed", 0);
  private static final long QUICK_GRAPHS = 150;
  private static final long GRAPHS = Long.getLong("ingot.wideGraphs", QUICK_GRAPHS);

  /** glibc's option to fill each new block with the inverse of a value's lowest byte. */
  private static final int M_PERTURB = -6;

  /** Not 0, which turns the option off, and yet all bits are set: NaN in every float type. */
  private static final int WITH_NANS = 0x100;

  /**
   * Arenas, packed weights and scratchpads all come from malloc, so whatever is unwritten shows.
   */
  @BeforeAll
  static void poisonNewMemory() {
    perturb(WITH_NANS);
  }

  @AfterAll
  static void stopPoisoning() {
    perturb(0);
  }

  static LongStream seeds() {
    return LongStream.range(FIRST_SEED, FIRST_SEED + GRAPHS);
  }

  @ParameterizedTest(name = "seed {0}")
  @MethodSource("seeds")
  void compiledModelAgreesWithOnnxRuntime(long seed, @TempDir Path folder) {
    Draft draft = WideGraphs.grow(seed);
    Path file = draft.save(folder.resolve("model.onnx"));
    Map<String, Tensor> expected = OrtOracle.run(file, draft.inputs());
    Compilation compilation = Ingot.compile(file);
    for (boolean jitKernels : new boolean[] {true, false}) {
      // How oneDNN divides its work, and so which code runs, depends on the number of threads.
      int threads = draft.oneOf(1, 2, 3, 4, 7);
      Models.assertClose(
          expected,
          run(compilation, draft.inputs(), jitKernels, threads),
          "seed %d with JIT kernels=%b on %d threads:%n%s"
              .formatted(seed, jitKernels, threads, draft));
    }
    assertPlansCoverEveryNode(compilation, draft);
  }

  /** Reading the reasons also shows that each of their templates fits its arguments. */
  private static void assertPlansCoverEveryNode(Compilation compilation, Draft draft) {
    List<String> computed =
        compilation.inspection().graph().nodes().stream()
            .filter(node -> node.computation().isPresent())
            .map(Node::name)
            .toList();
    try (Model model = compilation.load()) {
      for (Cpu cpu : Cpu.values()) {
        List<PlanStep> steps = model.plan(draft.inputs(), cpu, 2);
        assertThat(steps.stream().flatMap(step -> step.nodes().stream()).distinct())
            .as("the nodes on %s of%n%s", cpu, draft)
            .containsExactlyInAnyOrderElementsOf(computed);
        assertThat(steps)
            .allSatisfy(step -> assertThat(step.reasons()).as("%s", step).isNotEmpty());
        assertThat(steps)
            .allMatch(
                step ->
                    step.slowFallback()
                        == step.reasons().stream()
                            .anyMatch(reason -> reason.startsWith("fallback: ")));
      }
    }
  }

  /** A generator that stopped reaching the shapes of oneDNN's faults would pass for ever. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        // A long column in rows of four floats, and a 3 x 3 x 3 window on one frame of bytes.
        "Concat.*f32\\[(1, )?\\d{5}, 4]",
        "v0 = input u8\\[\\d, 1, 1, \\d+, \\d+][^C]*Conv.*kernel_shape, \\[3, 3, 3]"
      })
  void quickRunReaches(String shapes) {
    Pattern pattern = Pattern.compile(shapes);
    assertThat(LongStream.range(0, QUICK_GRAPHS).mapToObj(WideGraphs::grow))
        .anyMatch(draft -> pattern.matcher(draft.toString()).find());
  }

  @Test
  void newMemoryHoldsNans() {
    assumeTrue(Platform.isLinux(), "only glibc poisons memory");
    try (NativeMemory memory = new NativeMemory(1 << 16)) {
      assertThat(memory.span().buffer(1 << 15, Float.BYTES).getFloat()).isNaN();
    }
  }

  private static Map<String, Tensor> run(
      Compilation compilation, Map<String, Tensor> inputs, boolean jitKernels, int threads) {
    String before = System.getProperty(HostMachine.JIT_PROPERTY, "true");
    System.setProperty(HostMachine.JIT_PROPERTY, Boolean.toString(jitKernels));
    try (Model model = compilation.load(LoadOptions.defaults().withThreads(threads))) {
      return model.run(inputs);
    } finally {
      System.setProperty(HostMachine.JIT_PROPERTY, before);
    }
  }

  private static void perturb(int value) {
    if (Platform.isLinux()) {
      NativeLibrary.getInstance(Platform.C_LIBRARY_NAME)
          .getFunction("mallopt")
          .invokeInt(new Object[] {M_PERTURB, value});
    }
  }
}
