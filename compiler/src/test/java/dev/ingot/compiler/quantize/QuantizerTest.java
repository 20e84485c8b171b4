package dev.ingot.compiler.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.checkpoint.Manifest;
import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.compiler.source.ModelFile;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class QuantizerTest {
  /** A stem, a block with a projection, one without, and a classifier. */
  private static final String NETWORK =
      """
      graph net(x: f32[n, 3, h, w]) -> (y) {
        param stem: f32[16, 3, 3, 3] = glorot(seed=1)
        param a: f32[16, 16, 3, 3] = glorot(seed=2)
        param b: f32[16, 16, 1, 1] = glorot(seed=3)
        param bias: f32[16] = glorot(seed=4)
        param each: f32[16, 1, 3, 3] = glorot(seed=5)
        param head: f32[10, 16] = glorot(seed=6)
        p = max_pool(relu(conv(x, stem, bias, pads=[1, 1, 1, 1])), kernel=[2, 2], strides=[2, 2])
        first = relu(add(conv(relu(conv(p, a, bias, pads=[1, 1, 1, 1])), b), conv(p, b, bias)))
        second = relu(add(conv(clip(conv(first, each, pads=[1, 1, 1, 1], groups=16), min=0, max=6), b), first))
        y = linear(reshape(reduce_mean(conv(second, b), axes=[2, 3]), shape=[n, 16]), head)
      }""";

  private static final String LINEAR =
      """
      graph g(x: f32[1, 8]) -> (y) {
        param w: f32[4, 8] = glorot(seed=1)
        y = linear(x, w)
      }""";

  private static final List<Map<String, Tensor>> IMAGES = images();
  private static final QuantizedModel QUANTIZED =
      Quantizer.defaults().quantize(source(NETWORK), Calibration.of(IMAGES));

  @TempDir Path folder;

  private final RandomTensors random = new RandomTensors(1);

  @Test
  void staysCloseOnOtherInputsAndSizesAndSoDoesOnnxRuntime() {
    assertThat(QUANTIZED.layers()).isEqualTo(8);
    Path file = folder.resolve("net.onnx");
    QUANTIZED.write(file);
    Map<String, Tensor> inputs = Map.of("x", random.uniform(-1, 1, 2, 3, 20, 14));
    Tensor exact = Evaluator.run(GraphParser.parse(NETWORK), inputs).get("y");
    Tensor ours = Models.run(Ingot.compile(file), inputs).get("y");
    assertThat(new Tolerance.Cosine(0.999).mismatch(exact, ours)).isEmpty();
    assertThat(new Tolerance.Cosine(0.9999).mismatch(OrtOracle.run(file, inputs).get("y"), ours))
        .isEmpty();
  }

  @Test
  void passesOnlyBytesFromTheFirstLayerToTheLastConvolution() {
    Path file = folder.resolve("net.onnx");
    QUANTIZED.write(file);
    try (Model model = Ingot.compile(file).load()) {
      List<PlanStep> steps =
          model.plan(IMAGES.get(0)).stream()
              .dropWhile(step -> !step.kind().equals("conv"))
              .filter(step -> !widensForADepthwiseSum(step))
              .limit(8)
              .toList();
      assertThat(steps)
          .extracting(PlanStep::kind)
          .containsExactly("conv", "pool", "conv", "conv", "conv", "conv", "conv", "conv");
      assertThat(steps.subList(0, 7)).allMatch(step -> step.result().startsWith("u8"));
      assertThat(steps).filteredOn(PlanStep::sumsInPlace).hasSize(2);
    }
  }

  /** The JIT kernel of a depthwise layer reads floats, which the layer makes for itself. */
  private static boolean widensForADepthwiseSum(PlanStep step) {
    return step.kind().equals("pointwise")
        && step.reasons().stream().anyMatch(reason -> reason.contains("a depthwise sum"));
  }

  @Test
  void reportsTheWorstErrorOfAnySample() {
    double largest = 0;
    try (Model rounded = QUANTIZED.compile().load()) {
      for (Map<String, Tensor> sample : IMAGES) {
        Tensor exact = Evaluator.run(GraphParser.parse(NETWORK), sample).get("y");
        Tensor got = rounded.run(sample).get("y");
        for (int i = 0; i < got.elementCount(); i++) {
          largest = Math.max(largest, Math.abs(got.getDouble(i) - exact.getDouble(i)));
        }
      }
    }
    assertThat(QUANTIZED.errors()).hasSize(1);
    assertThat(QUANTIZED.errors().get(0).largestError())
        .isPositive()
        .isCloseTo(largest, within(1e-6));
    assertThat(QUANTIZED.errors().get(0).cosine()).isStrictlyBetween(0.999, 1.0);
  }

  @ParameterizedTest
  @CsvSource({"7, 64", "8, 127"})
  void givesEachChannelTheWholeRangeOfItsWeights(int bits, long limit) {
    String text =
        """
        graph g(x: f32[n, 2]) -> (y) {
          param w: f32[3, 2] = [[100, -1], [0.001, -0.002], [0, 0]]
          y = linear(x, w)
        }""";
    Graph graph =
        new Quantizer(Models.CHECKED, LoadOptions.defaults(), bits)
            .quantize(
                source(text), Calibration.of(List.of(Map.of("x", random.uniform(-1, 1, 9, 2)))))
            .graph();
    Node weights =
        graph.nodes().stream()
            .filter(node -> node.type().equals(TensorType.of(ElementType.I8, 2, 3)))
            .findFirst()
            .orElseThrow();
    assertThat(weights.load().toLongArray())
        .containsExactly(limit, (limit + 1) / 2, 0, -1, -limit, 0);
  }

  @Test
  void keepsTheRowsOfACheckpoint() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(ids: u64[n, *]) -> (y) {
              table rows: f32[2]
              param w: f32[1, 2] = [[1, 1]]
              y = linear(embedding_bag(rows, ids, combine="sum"), w)
            }""");
    Path file = folder.resolve("g.model");
    try (TableStore store = TableStore.embedded()) {
      Push push = new Push(2, 1);
      push.clear(1);
      push.add(7, 0, new float[] {-5, -9});
      store.sparse("rows", 2, TableSettings.defaults()).push(push);
      Manifest manifest = new Manifest(0, 0, "sgd", "loss", List.of(), List.of(), "", true, null);
      Checkpoint.write(file, manifest, graph, out -> {}, store);
    }
    Map<String, Tensor> inputs = Map.of("ids", Tensor.ragged(new long[] {7}, new int[] {0, 1}, 1));
    double exact = Models.run(Ingot.compile(file), inputs).get("y").getDouble(0);
    QuantizedModel model = Quantizer.defaults().quantize(file, Calibration.of(List.of(inputs)));
    assertThat(Models.run(model.compile(), inputs).get("y").getDouble(0))
        .isNotZero()
        .isCloseTo(exact, withinPercentage(1));
    assertThatThrownBy(() -> model.write(folder.resolve("g.ir")))
        .hasMessageContaining("a .jar can");
  }

  @Test
  void givesUpARareOutlierForFinerSteps() {
    float[] numbers = random.uniform(0, 1, 1 << 20).toFloatArray();
    numbers[0] = 3;
    Histogram histogram = new Histogram();
    histogram.add(numbers, 0, 3);
    assertThat(histogram.scaleAndZeroPoint(Histogram.Outliers.KEPT))
        .isEqualTo(new ScaleAndZeroPoint(3f / 255, 0));
    assertThat(histogram.scaleAndZeroPoint(Histogram.Outliers.CLIPPED).scale() * 255)
        .isBetween(1f, 2f);
  }

  @Test
  void readsSamplesWithoutABatchAxisOrStackedOrInFolders() {
    Npy.write(folder.resolve("bare.npy"), random.uniform(-1, 1, 8));
    Npy.write(folder.resolve("stack.npy"), random.uniform(-1, 1, 3, 8));
    Npy.write(folder.resolve("named/x.npy"), random.uniform(-1, 1, 1, 8));
    AtomicFile.write(
        folder.resolve("test_data_set_0/input_0.pb"),
        OnnxWriter.tensor("", random.uniform(-1, 1, 1, 8)));
    assertThat(Quantizer.defaults().quantize(source(LINEAR), Calibration.in(folder)).samples())
        .isEqualTo(6);
  }

  @Test
  void namesTheSampleThatDoesNotFit() {
    assertRefused(LINEAR, "holds no samples");
    Npy.write(folder.resolve("a.npy"), random.uniform(-1, 1, 1, 9));
    assertRefused(LINEAR, "a.npy: input x: expected f32[1, 8]");
    Npy.write(folder.resolve("a.npy"), Tensor.of(new long[8], 1, 8));
    assertRefused(LINEAR, "a.npy: input x: expected f32[1, 8]");
    Npy.write(
        folder.resolve("a.npy"), Tensor.of(new float[] {0, 0, Float.NaN, 0, 0, 0, 0, 0}, 1, 8));
    assertRefused(LINEAR, "a.npy: input x has NaN at element 2");
    Npy.write(folder.resolve("a.npy"), Tensor.of(new float[8], 1, 8));
    assertRefused(LINEAR.replace("linear(x", "linear(log(x)"), "a.npy: y.log is infinite or NaN");
    String two = LINEAR.replace("8])", "8], z: f32[1])");
    assertRefused(two, "a.npy: the model has the inputs [x, z], so each sample is a folder");
    Npy.write(folder.resolve("0/x.npy"), Tensor.of(new float[8], 1, 8));
    assertRefused(two, "0: has no z.npy for the input z");
    assertRefused(LINEAR.replace("linear(x, w)", "relu(x)"), "g has nothing to quantise");
  }

  private void assertRefused(String text, String message) {
    assertThatThrownBy(() -> Quantizer.defaults().quantize(source(text), Calibration.in(folder)))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(message);
  }

  private static List<Map<String, Tensor>> images() {
    RandomTensors random = new RandomTensors(2);
    return Stream.generate(() -> Map.of("x", random.uniform(-1, 1, 1, 3, 16, 16)))
        .limit(6)
        .toList();
  }

  private static ModelFile source(String text) {
    return new ModelFile.IrText(GraphParser.parse(text));
  }
}
