package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.compiler.inspect.PlanOptions;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Cpu;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Compiled models that branch, loop, or learn sizes from their data. */
class FlowTest {
  /** A recurrent cell that keeps some of its states, and can be told to give back its input. */
  private static final String CELL =
      """
      graph cell(x: f32[n, 8], on: bool[]) -> (y, last) {
        param w: f32[8, 8] = glorot(seed=1)
        param start: f32[1, 8] = zeros
        param none: f32[0, 8] = zeros

        y: f32[m, 8], last: f32[m2, 8] = if on {
          h: f32[1, 8], kept: f32[k, 8] = loop i < n carry state: f32[1, 8] = start, found: f32[c, 8] = none {
            next = tanh(add(linear(state, w), gather(x, i, axis=0)))
            wanted = greater(reshape(reduce_sum(next, axes=[1]), shape=[]), 0)
            more: f32[c2, 8] = if wanted { yield concat(found, next, axis=0) } else { yield found }
            yield next, more
          }
          yield kept, h
        } else {
          yield x, x
        }
      }
      """;

  private static final String ENDLESS =
      """
      graph endless(x: f32[1024], go: bool[]) -> (rows) {
        rows: f32[m, 1024] = loop i while go { yield go, x }
      }
      """;

  private static final Tensor YES = Tensor.of(new boolean[] {true});
  private static final Tensor NO = Tensor.of(new boolean[] {false});
  private static final Compilation COMPILED_CELL = Models.compile(CELL);

  @TempDir Path folder;

  private static Map<String, Tensor> cellInputs(int steps, Tensor on) {
    return Map.of("x", new RandomTensors(steps).next(ElementType.F32, steps, 8), "on", on);
  }

  @Test
  void guardsAComputedSizeThatNoResultHas() {
    String text =
        """
        graph g(x: f32[4]) -> (y) {
          found = define_size(count_nonzero(greater(x, 0)), size=k)
          y = relu(guard(x, size=k, one=true))
        }
        """;
    try (Model model = Models.compile(text).load()) {
      Tensor one = Tensor.of(new float[] {0, 3, -1, 0}, 4);
      assertThat(model.run(Map.of("x", one)).get("y").toFloatArray()).containsExactly(0, 3, 0, 0);
      assertThatThrownBy(() -> model.run(Map.of("x", Tensor.of(new float[] {1, 2, 0, 0}, 4))))
          .hasMessageContaining("k to be 1");
    }
  }

  @Test
  void agreesWithTheEvaluatorOnEachPathAfterASecondCompilation() {
    COMPILED_CELL.writeJar(folder.resolve("cell.jar"));
    try (Model model = Ingot.compile(folder.resolve("cell.jar")).load()) {
      for (int steps : new int[] {0, 1, 9}) {
        for (Tensor on : new Tensor[] {YES, NO}) {
          Map<String, Tensor> inputs = cellInputs(steps, on);
          Models.assertClose(
              Evaluator.run(GraphParser.parse(CELL), inputs), model.run(inputs), steps + " steps");
        }
      }
    }
  }

  @Test
  void generatesJavaBranchesAndLoops() {
    assertThat(COMPILED_CELL.source())
        .containsSubsequence("if (flow.branch(", "while (flow.repeats(", "i < n", "} else {");
  }

  @Test
  void plansNoIterationAgainWhileAValueGrows() {
    try (Model model = COMPILED_CELL.load()) {
      Map<String, Tensor> inputs = cellInputs(40, YES);

      assertThat(model.outputShapes(inputs).get("y")[0]).isGreaterThan(5);
      assertThat(model.plan(inputs)).filteredOn(step -> step.operations() > 0).hasSize(1);
      assertThat(model.plan(inputs)).filteredOn(step -> step.kind().equals("concat")).hasSize(1);
      assertThat(model.profile(inputs)).hasSameSizeAs(model.plan(inputs));
    }
  }

  @Test
  void givesResultsThatShareNoMemory() {
    Map<String, Tensor> inputs = cellInputs(2, NO);
    Map<String, Tensor> outputs = Models.run(COMPILED_CELL, inputs);

    outputs.get("y").setDouble(0, 99);

    assertThat(outputs.get("last"))
        .isEqualTo(inputs.get("x"))
        .isEqualTo(cellInputs(2, NO).get("x"));
  }

  @Test
  void writesIntoGivenOutputsOnlyIfAllFit() {
    Map<String, Tensor> inputs = cellInputs(2, NO);
    Tensor y = Tensor.zeros(ElementType.F32, 2, 8);
    try (Model model = COMPILED_CELL.load()) {
      assertThatThrownBy(
              () -> model.run(inputs, Map.of("y", y, "last", Tensor.zeros(ElementType.F32, 1, 8))))
          .hasMessageContaining("output last: expected f32[2, 8]");
      assertThat(y.toFloatArray()).containsOnly(0);

      model.run(inputs, Map.of("y", y, "last", Tensor.zeros(ElementType.F32, 2, 8)));
      assertThat(y).isEqualTo(inputs.get("x"));
    }
  }

  @Test
  void showsTheKernelsAndStepsOfEveryBranch() {
    Inspection planned = COMPILED_CELL.inspection().plan(PlanOptions.defaults().withCpu(Cpu.AVX2));

    assertThat(planned.kernelsOf("next")).hasSize(1);
    assertThat(planned.why("next.linear")).contains("|> tanh");
    assertThat(planned.steps())
        .extracting(PlanStep::kind)
        .containsSubsequence("if", "loop", "gather", "if", "concat");
    assertThat(planned.stepsOf("next")).isNotEmpty();
  }

  @Test
  void refusesAGradientThroughABranch() {
    String text =
        """
        graph g(x: f32[2], on: bool[]) -> (loss) {
          param w: f32[2] = ones
          y: f32[2] = if on { yield mul(x, w) } else { yield x }
          loss = add(y, w)
        }
        """;

    assertThatThrownBy(
            () -> Ingot.compile("g.ir", text, CompileOptions.defaults().withGradient("loss")))
        .hasMessageContainingAll("g.ir:3:", "if", "gradient");
  }

  @Test
  void swapsCarriedValuesAtOnce() {
    String fibonacci =
        """
        graph fibonacci(count: i64[]) -> (y) {
          steps = define_size(count, size=k)
          y: f32[], _: f32[], _: f32[] = loop i < k carry a: f32[] = 0, b: f32[] = 1, old: f32[] = 0 {
            yield b, add(a, b), a
          }
        }
        """;

    assertThat(Models.run(Models.compile(fibonacci), Map.of("count", Tensor.of(new long[] {10}))))
        .containsEntry("y", Tensor.scalar(55));
  }

  @Test
  void checksSizesOnlyInTheBranchThatRunsEvenIfARewriteRemovedTheNode() {
    String text =
        """
        graph g(x: f32[n], on: bool[]) -> (y) {
          y: f32[n] = if on {
            pairs = reshape(x, shape=[n / 2, 2])
            yield neg(reshape(pairs, shape=[n]))
          } else {
            yield x
          }
        }
        """;
    Models.compile(text).writeJar(folder.resolve("g.jar"));
    Tensor odd = Tensor.zeros(ElementType.F32, 3);

    try (Model model = Ingot.compile(folder.resolve("g.jar")).load()) {
      assertThat(model.run(Map.of("x", odd, "on", NO))).containsEntry("y", odd);
      assertThatThrownBy(() -> model.run(Map.of("x", odd, "on", YES)))
          .hasMessageContaining("node pairs: reshape");
    }
  }

  @Test
  void stopsAnEndlessLoopAtTheMemoryLimit() {
    Tensor x = Tensor.zeros(ElementType.F32, 1024);
    try (Model model =
        Models.compile(ENDLESS).load(LoadOptions.defaults().withMemoryLimit(1 << 20))) {
      assertThatThrownBy(() -> model.run(Map.of("x", x, "go", YES)))
          .isInstanceOf(IngotException.class)
          .hasMessageContainingAll("node rows.loop", "the memory limit is 1,048,576 bytes");
      assertThat(model.run(Map.of("x", x, "go", NO)).get("rows").shape()).containsExactly(0, 1024);
    }
  }

  @Test
  void stopsAnEndlessLoopWhenItsCallerIsInterrupted() throws Exception {
    String text =
        "graph g(go: bool[]) -> (y) { y: bool[] = loop i while go carry s: bool[] = go { yield s, s } }";
    try (Model model = Models.compile(text).load()) {
      CompletableFuture<Throwable> outcome = new CompletableFuture<>();
      Thread caller =
          new Thread(() -> outcome.complete(catchThrowable(() -> model.run(Map.of("go", YES)))));
      caller.start();
      while (caller.getState() != Thread.State.WAITING) {
        Thread.sleep(1);
      }
      caller.interrupt();

      assertThat(outcome.get(2, TimeUnit.MINUTES)).isInstanceOf(CancellationException.class);
      assertThat(model.run(Map.of("go", NO))).containsEntry("y", NO);
    }
  }
}
