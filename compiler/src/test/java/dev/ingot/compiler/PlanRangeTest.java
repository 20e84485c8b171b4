package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** One plan serves a range of sizes, with the results that planning for each would give. */
class PlanRangeTest {
  private static final LoadOptions ONE_STREAM =
      LoadOptions.defaults().withThreads(2).withStreams(1);

  private static final String ENCODER =
      """
      graph encoder(x: f32[a, b, 32], mask: f32[a, 1, 1, b]) -> (y) {
        param wq: f32[32, 32] = glorot(seed=1)
        param up: f32[64, 32] = glorot(seed=2)
        param down: f32[32, 64] = glorot(seed=3)
        q = transpose(reshape(linear(x, wq), shape=[a, b, 4, 8]), perm=[0, 2, 1, 3])
        heads = attention(q, q, q, mask, scale=0.25)
        h = layer_norm(add(x, reshape(transpose(heads, perm=[0, 2, 1, 3]), shape=[a, b, 32])))
        y = add(h, linear(relu(linear(h, up)), down))
      }
      """;

  private static final String DETECTOR =
      """
      graph detector(x: f32[1, 3, a, b]) -> (y) {
        param w1: f32[16, 3, 3, 3] = glorot(seed=1)
        param w2: f32[16, 1, 3, 3] = glorot(seed=2)
        param w3: f32[16, 16, 1, 1] = glorot(seed=3)
        param w4: f32[8, 32, 3, 3] = glorot(seed=4)
        c = relu(conv(x, w1, pads=[1, 1, 1, 1]))
        d = conv(relu(conv(c, w2, groups=16, pads=[1, 1, 1, 1])), w3)
        gated = mul(d, sigmoid(reduce_mean(d, axes=[2, 3])))
        both = concat(gated, max_pool(d, kernel=[3, 3], pads=[1, 1, 1, 1]), axis=1)
        y = transpose(conv(both, w4, strides=[2, 2], pads=[1, 1, 1, 1]), perm=[0, 2, 3, 1])
      }
      """;

  private static final String VIDEO =
      """
      graph video(x: f32[2, a, b, 7, 8]) -> (y) {
        param w1: f32[8, 4, 3, 3, 3] = glorot(seed=1)
        param w2: f32[16, 8, 3, 1, 3] = glorot(seed=2)
        param w3: f32[16, 8, 3, 4, 1] = glorot(seed=3)
        frames = transpose(x, perm=[0, 4, 1, 2, 3])
        c = relu(conv(frames, w1, groups=2, pads=[1, 1, 1, 1, 1, 1]))
        d = relu(conv(c, w2, pads=[1, 0, 1, 1, 0, 1]))
        up = conv_transpose(d, w3, strides=[2, 2, 1], pads=[1, 1, 0, 0, 1, 0])
        y = transpose(up, perm=[0, 2, 3, 4, 1])
      }
      """;

  /** Only the cache's copy, the attention and the positions depend on the length of the past. */
  private static final String DECODER =
      """
      graph decoder(x: f32[a, 32], past: f32[b, 32]) -> (y, present, positions, total) {
        param wk: f32[32, 32] = glorot(seed=1)
        param wo: f32[32, 32] = glorot(seed=2)
        h = rms_norm(x)
        present = concat(past, linear(h, wk), axis=0)
        y = add(x, linear(rms_norm(attention(h, present, present)), wo))
        positions = add(iota(size=a + b), sizes(values=[b], type="i64"))
        total = reduce_sum(positions, axes=[0])
      }
      """;

  /** At the first sizes all layers look alike, but only those of {@code y} stay so. */
  private static final String LAYERS =
      """
      graph layers(x: f32[a, 32], z: f32[b, 32], fixed: f32[9, 32]) -> (y, u, v) {
        param w1: f32[32, 32] = glorot(seed=1)
        param w2: f32[32, 32] = glorot(seed=2)
        y = layer_norm(linear(layer_norm(linear(x, w1)), w2))
        u = layer_norm(linear(z, w2))
        v = layer_norm(linear(fixed, w1))
      }
      """;

  private final Logger logger = Logger.getLogger(Model.class.getName());
  private int plans;

  @BeforeEach
  void countPlans() {
    logger.setLevel(Level.FINE);
    logger.setFilter(
        record -> {
          plans += record.getMessage().contains("makes a plan") ? 1 : 0;
          return false;
        });
  }

  @AfterEach
  void restoreLogger() {
    logger.setLevel(null);
    logger.setFilter(null);
  }

  @Test
  void bindsOnePlanForAllBatchesAndLengths() {
    assertThat(plansFor(ENCODER, 3, 9, 2, 5, 5, 33, 2, 150, 3, 17, 3, 9)).isOne();
  }

  @Test
  void bindsOnePlanForAllSizesOfTwoComputedFactors() {
    String scores =
        """
        graph scores(queries: f32[3, a, 20], documents: f32[3, b, 20]) -> (y, turned) {
          y = matmul(queries, transpose(documents, perm=[0, 2, 1]))
          turned = transpose(documents, perm=[0, 2, 1])
        }
        """;
    assertThat(plansFor(scores, 5, 9, 7, 40, 200, 33, 6, 500)).isOne();
  }

  @Test
  void plansAgainWhereADecisionChanges() {
    // A batch of 1 broadcasts.
    assertThat(plansFor(ENCODER, 2, 9, 1, 9, 1, 20, 2, 3, 2, 20)).isEqualTo(2);
  }

  /** The large images are computed in depth-first groups, and the small ones are not. */
  @Test
  void bindsOnePlanForAllImageSizes() {
    assertThat(plansFor(DETECTOR, 9, 11, 21, 7, 130, 151, 6, 30)).isOne();
  }

  @Test
  void bindsOnePlanForAllSizesOfGroupedAndTransposedVolumes() {
    assertThat(plansFor(VIDEO, 4, 9, 3, 5, 7, 12)).isOne();
  }

  @Test
  void bindsOnePlanForACacheThatGrows() {
    assertThat(plansFor(DECODER, 4, 9, 4, 10, 4, 11, 4, 300, 4, 10, 4, 700, 4, 9)).isOne();
  }

  @Test
  void repeatsALayerOnlyWhereItsSizesAlwaysAgree() {
    assertThat(plansFor(LAYERS, 9, 9, 12, 7, 5, 30)).isOne();
  }

  /** A resize of doubles has no kernel, and its evaluation takes the shape from an attribute. */
  @Test
  void plansAgainWhereAnEvaluatedOpStatesItsShape() {
    String text =
        """
        graph g(x: f32[3, 3], like: f32[a, b]) -> (y) {
          y = add(like, cast(resize(cast(x, type="f64"), shape=[a, b]), type="f32"))
        }
        """;
    assertThat(plansFor(text, 4, 6, 6, 4, 5, 9, 4, 6)).isEqualTo(3);
  }

  @Test
  void makesNoPlanForTheIterationsOfALoopOverAValueThatGrows() {
    assertNoPlanAfter(
        """
        graph g(x: f32[a, 32], z: f32[b, 32]) -> (y) {
          param w: f32[32, 32] = glorot(seed=1)
          y: f32[k, 32] = loop i < a carry seen: f32[c, 32] = z {
            row = reshape(gather(x, i, axis=0), shape=[1, 32])
            yield layer_norm(linear(concat(seen, row, axis=0), w))
          }
        }
        """);
  }

  @Test
  void makesNoPlanForSizesThatComeFromData() {
    assertNoPlanAfter(
        """
        graph g(x: f32[a, 32], z: f32[b, 32]) -> (y) {
          param w: f32[32, 32] = glorot(seed=1)
          y: f32[k, 32] = loop i < a carry kept: f32[c, 32] = z {
            row = reshape(gather(x, i, axis=0), shape=[1, 32])
            next: f32[m, 32] = if greater(reshape(reduce_sum(row, axes=[1]), shape=[]), 0) {
              yield relu(linear(concat(kept, row, axis=0), w))
            } else {
              yield kept
            }
            yield next
          }
        }
        """);
  }

  @Test
  void checksTheSizesOfACallThatFindsAPlan() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[a], z: f32[b]) -> (y) {
              y = relu(slice(x, axis=0, start=0, size=b))
            }
            """);
    try (Model model = Ingot.compile(graph, Models.CHECKED).load(ONE_STREAM)) {
      model.run(inputs(graph, 9, 5));
      assertThat(model.run(inputs(graph, 9, 9)).get("y").shape()).containsExactly(9);
      assertThatThrownBy(() -> model.run(inputs(graph, 9, 10))).hasMessageStartingWith("node y");
    }
  }

  /** Runs a model at some sizes, and then at others, which must need no further plan. */
  private void assertNoPlanAfter(String text) {
    Graph graph = GraphParser.parse(text);
    try (Model model = Ingot.compile(graph, Models.CHECKED).load(ONE_STREAM)) {
      assumeTrue(hasJitKernels(model.plan(inputs(graph, 12, 5))), "oneDNN plans for each size");
      assertThat(plans).isPositive();
      plans = 0;
      Map<String, Tensor> inputs = inputs(graph, 40, 7);
      Models.assertClose(Evaluator.run(graph, inputs), model.run(inputs), inputs.toString());
      assertThat(plans).isZero();
    }
  }

  /** Runs one model on each pair of sizes in turn, and returns how many plans it made. */
  private int plansFor(String text, long... pairs) {
    Graph graph = GraphParser.parse(text);
    Compilation compiled = Ingot.compile(graph, Models.CHECKED);
    int made = 0;
    try (Model model = compiled.load(ONE_STREAM)) {
      for (int i = 0; i < pairs.length; i += 2) {
        Map<String, Tensor> inputs = inputs(graph, pairs[i], pairs[i + 1]);
        int before = plans;
        Map<String, Tensor> results = model.run(inputs);
        made += plans - before;
        assumeTrue(i > 0 || hasJitKernels(model.plan(inputs)), "oneDNN plans for each size");
        try (Model fresh = compiled.load(ONE_STREAM)) {
          assertThat(results).as("the bits for %s", inputs).isEqualTo(fresh.run(inputs));
          assertThat(model.plan(inputs)).isEqualTo(fresh.plan(inputs));
          // A profile fails unless the binding has just the steps that the plan lists.
          assertThat(model.profile(inputs)).allMatch(step -> step.nanos() > 0);
        }
        if (pairs[i] * pairs[i + 1] < 1000) {
          Models.assertClose(Evaluator.run(graph, inputs), results, inputs.toString());
        }
      }
    }
    return made;
  }

  private static boolean hasJitKernels(List<PlanStep> steps) {
    return steps.stream().anyMatch(step -> step.implementation().contains("ingot_"));
  }

  private static Map<String, Tensor> inputs(Graph graph, long a, long b) {
    RandomTensors random = new RandomTensors(a + b);
    Map<String, Dim> symbols = Map.of("a", Dim.of(a), "b", Dim.of(b));
    Map<String, Tensor> inputs = new HashMap<>();
    for (Node input : graph.inputs()) {
      inputs.put(input.name(), random.uniform(-1, 1, input.type().substitute(symbols).sizes()));
    }
    return inputs;
  }
}
