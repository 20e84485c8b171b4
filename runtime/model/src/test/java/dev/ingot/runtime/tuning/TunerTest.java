package dev.ingot.runtime.tuning;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.runtime.ProgramBuilder;
import dev.ingot.runtime.dnnl.HostMachine;
import dev.ingot.runtime.lowering.choice.Chooser.Question;
import dev.ingot.runtime.lowering.choice.Method;
import dev.ingot.runtime.program.Program;
import dev.ingot.runtime.program.Value;
import dev.ingot.runtime.program.ValueType;
import dev.ingot.runtime.schedule.Step;
import dev.ingot.runtime.shape.Dims;
import dev.ingot.runtime.shape.WindowGeometry;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.file.WeightFormat;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Tunes real plans by made-up times. The convolutions {@code wide} and {@code narrow} make a
 * depth-first group, and {@code a} and {@code b} are linear layers of one signature.
 */
class TunerTest {
  private static final Dims IMAGE = Dims.of(1, 8, 256, 256);
  private static final int WEIGHT_BYTES = 1 << 12;

  @TempDir Path folder;

  private final List<Double> progress = new ArrayList<>();
  private Weights weights;

  /** Stands for a model's class, beside which the weights lie. */
  interface Owner {}

  @BeforeEach
  void openWeights() throws IOException, ClassNotFoundException {
    assumeTrue(HostMachine.current().jit().isPresent(), "only JIT kernels give a choice");
    byte[] file = ByteBuffer.allocate(WEIGHT_BYTES).put(WeightFormat.header(WEIGHT_BYTES)).array();
    Files.write(folder.resolve("zeros"), file);
    URL[] urls = {
      Owner.class.getProtectionDomain().getCodeSource().getLocation(), folder.toUri().toURL()
    };
    try (URLClassLoader loader = new URLClassLoader(urls, null)) {
      weights = Weights.open(loader.loadClass(Owner.class.getName()), "/zeros");
    }
  }

  @AfterEach
  void closeWeights() {
    if (weights != null) {
      weights.close();
    }
  }

  @Test
  void takesAClearWinForAllKernelsOfASignature() {
    Tuning tuning = tune(kernels((node, method) -> linearOnOneDnn(node, method) ? 500 : 1000));

    assertThat(tuning.changes())
        .containsExactly(
            new Tuning.Change(
                "linear [4, 8] [8, 8]", List.of("a", "b"), Method.GENERATED, Method.ONEDNN));
    assertThat(tuning.choices().methods()).isEqualTo(Map.of("linear [4, 8] [8, 8]", Method.ONEDNN));
    assertThat(tuning.defaultNanos()).isEqualTo(4000);
    assertThat(tuning.speedup()).isEqualTo(4000.0 / 3000);
    assertThat(progress).isSorted().startsWith(0.0).endsWith(1.0);
  }

  @Test
  void keepsTheEstimateAgainstASmallWin() {
    Tuning tuning = tune(kernels((node, method) -> linearOnOneDnn(node, method) ? 960 : 1000));

    assertThat(tuning.changes()).isEmpty();
    assertThat(tuning.speedup()).isEqualTo(1);
  }

  @Test
  void weighsAllKernelsOfASignatureTogether() {
    Map<String, Long> onOneDnn = Map.of("a", 500L, "b", 1600L);
    Tuning tuning =
        tune(kernels((node, method) -> linearOnOneDnn(node, method) ? onOneDnn.get(node) : 1000));

    assertThat(tuning.changes()).isEmpty();
  }

  @Test
  void keepsTheEstimateAgainstAWinInOnlyTwoRoundsOfThree() {
    Map<Candidate, Integer> rounds = new HashMap<>();
    Tuning tuning =
        tune(
            plan -> {
              long nanos = rounds.merge(plan, 1, Integer::sum) % 3 == 0 ? 1100 : 500;
              return kernels((node, method) -> linearOnOneDnn(node, method) ? nanos : 1000)
                  .apply(plan);
            });

    assertThat(tuning.changes()).isEmpty();
  }

  @Test
  void keepsTheDefaultPlanIfAWinSlowsTheNeighbours() {
    Tuning tuning =
        tune(
            plan -> {
              long others = plan.departures().containsValue(Method.ONEDNN) ? 2000 : 1000;
              return kernels((node, method) -> linearOnOneDnn(node, method) ? 500 : others)
                  .apply(plan);
            });

    assertThat(tuning.changes()).isEmpty();
  }

  @Test
  void dropsGroupsThatAreSlower() {
    Tuning tuning =
        tune(plan -> kernels((node, method) -> hasGroup(plan) ? 2000 : 1000).apply(plan));

    assertThat(tuning.changes())
        .extracting(Tuning.Change::nodes, Tuning.Change::chosen)
        .containsExactly(tuple(List.of(), Method.LAYERS));
  }

  @Test
  void keepsAGroupThatGainsMoreThanItsLayersAlone() {
    Tuning tuning =
        tune(
            plan ->
                kernels(
                        (node, method) ->
                            method == Method.ONEDNN
                                ? 500
                                : hasGroup(plan) && !isLinear(node) ? 100 : 1000)
                    .apply(plan));

    assertThat(tuning.changes()).flatExtracting(Tuning.Change::nodes).containsExactly("a", "b");
  }

  private static boolean isLinear(String node) {
    return node.equals("a") || node.equals("b");
  }

  private static boolean linearOnOneDnn(String node, Method method) {
    return isLinear(node) && method == Method.ONEDNN;
  }

  private static boolean hasGroup(Candidate plan) {
    return plan.answers().containsValue(Method.DEPTH_FIRST);
  }

  /** Returns a timer that charges each kernel to its first step, or else to the plan's. */
  private static Function<Candidate, long[]> kernels(ToLongBiFunction<String, Method> cost) {
    return plan -> {
      List<String> nodes = plan.steps().stream().map(Step::node).toList();
      long[] nanos = new long[nodes.size()];
      for (Map.Entry<Question, Method> answer : plan.answers().entrySet()) {
        String node = answer.getKey().node();
        if (!node.isEmpty()) {
          nanos[Math.max(0, nodes.indexOf(node))] += cost.applyAsLong(node, answer.getValue());
        }
      }
      return nanos;
    };
  }

  private Tuning tune(Function<Candidate, long[]> timer) {
    Program program =
        ProgramBuilder.record(
            Map.of("x", new ValueType(ElementType.F32, IMAGE)), TunerTest::record);
    return new Tuner(program, weights, new Tensor[0], timer, timer).run(progress::add);
  }

  private static void record(ProgramBuilder k) {
    Value wide =
        k.conv(k.input(0), weight(k, 64, 8, 1, 1), null, WindowGeometry.of(2), 1).as("wide");
    Value narrow = k.conv(wide, weight(k, 8, 64, 1, 1), null, WindowGeometry.of(2), 1).as("narrow");
    Value a = k.linear(weight(k, 4, 8), weight(k, 8, 8), null).as("a");
    k.output(narrow);
    k.output(k.linear(a, weight(k, 8, 8), null).as("b"));
  }

  private static Value weight(ProgramBuilder k, long... shape) {
    return k.weight("w", ElementType.F32, WeightFormat.HEADER_BYTES, shape);
  }
}
