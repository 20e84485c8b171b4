package dev.ingot.compiler.quantize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Node;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.offload.Offload;
import dev.ingot.runtime.offload.ParameterOffload;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WeightQuantizerTest {
  /** It has a tied embedding, a table that is none, and rows that fill no whole blocks. */
  private static final String MODEL =
      """
      graph lm(ids: i64[n]) -> (logits, angles) {
        param table: f32[500, 128] = glorot(seed=1)
        param rotary: f32[500, 24] = glorot(seed=2)
        param up: f32[120, 128] = glorot(seed=3)
        param down: f32[128, 120] = glorot(seed=4)
        param bias: f32[120] = glorot(seed=5)
        h = linear(relu(linear(gather(table, ids, axis=0), up, bias)), down)
        logits = matmul(h, transpose(table, perm=[1, 0]))
        angles = gather(rotary, ids, axis=0)
      }
      """;

  private static final long MATRIX_ELEMENTS = (500 + 120 + 128) * 128;
  private static final Map<String, Tensor> IDS =
      Map.of("ids", Tensor.of(new long[] {0, 499, 17, 3, 3, 250}, 6));

  @TempDir Path folder;
  private Path file;

  @BeforeEach
  void writeModel() throws IOException {
    file = Files.writeString(folder.resolve("lm.ir"), MODEL);
  }

  /** The two reshapes become none, and with them goes the need for an even number of rows. */
  @ParameterizedTest
  @CsvSource({"small.onnx", "small.ir", "small.jar"})
  void keepsARequirementWhoseNodeARewriteHasRemoved(String name) throws IOException {
    Files.writeString(
        file,
        """
        graph g(x: f32[n, 64]) -> (y) {
          param w: f32[8, 64] = glorot(seed=1)
          pairs = reshape(x, shape=[n / 2, 128])
          y = linear(reshape(pairs, shape=[n, 64]), w)
        }""");
    Path written = folder.resolve(name);
    WeightQuantizer.defaults().quantize(file).write(written);

    try (Model small = Ingot.compile(written).load()) {
      assertThat(small.run(Map.of("x", Tensor.of(new float[128], 2, 64)))).containsKey("y");
      assertThatThrownBy(() -> small.run(Map.of("x", Tensor.of(new float[192], 3, 64))))
          .hasMessageContaining("pairs");
    }
  }

  @ParameterizedTest
  @CsvSource({"8, 32, false, 0.9999", "4, 64, true, 0.98"})
  void writesOnnxThatStaysNarrowAndThatOnnxRuntimeReads(
      int bits, int block, boolean rounds, double cosine) throws IOException {
    Files.writeString(folder.resolve("config.json"), "{}");
    Path written = folder.resolve("small/model.onnx");
    WeightQuantizer.defaults()
        .withBits(bits)
        .withBlockSize(block)
        .withRoundedActivations(rounds)
        .quantize(file)
        .write(written.getParent());
    assertThat(written.resolveSibling("config.json")).hasContent("{}");

    Compilation small = Ingot.compile(written);
    long stored =
        small.inspection().graph(Stage.PLACED).nodes().stream()
            .filter(Node::isConstant)
            .mapToLong(weights -> weights.type().byteCount())
            .sum();
    long floats = (500 * 24 + 120) * Float.BYTES;
    assertThat(stored).isEqualTo(MATRIX_ELEMENTS * bits / 8 + MATRIX_ELEMENTS / block * 2 + floats);

    Map<String, Tensor> exact = run(Ingot.compile(file), LoadOptions.defaults());
    Map<String, Tensor> actual = run(small, LoadOptions.defaults());
    assertThat(actual.get("angles")).isEqualTo(exact.get("angles"));
    assertClose(exact, actual, new Tolerance.Cosine(cosine));
    assertClose(
        OrtOracle.run(written, IDS),
        actual,
        rounds ? new Tolerance.Cosine(0.999) : Tolerance.standard());
  }

  @Test
  void jarGivesTheSameResultsFromDisk() {
    Path jar = folder.resolve("lm.jar");
    QuantizedModel small = WeightQuantizer.defaults().withBits(4).quantize(file);
    small.write(jar);
    assertThat(small.layers()).isEqualTo(3);
    ParameterOffload disk = ParameterOffload.toDisk(folder).withMaxInCpu(0).withBufferSize(4096);
    try (Model resident = Ingot.load(jar, LoadOptions.defaults());
        Model streamed = Ingot.load(jar, LoadOptions.defaults().withOffload(Offload.of(disk)))) {
      assertThat(streamed.run(IDS)).isEqualTo(resident.run(IDS));
      assertThat(streamed.plan(IDS)).anyMatch(step -> step.kind().equals("sync"));
    }
  }

  @Test
  void gradientPassesThroughCompressedWeights() {
    String text =
        """
        graph g(x: f32[1, 8]) -> (loss) {
          trainable param shift: f32[8] = zeros
          param w: i32[1, 2] = [[1065353216, 1985229328]]
          y = compressed_linear(add(x, shift), w, levels="u4", channels=8, scales="f32")
          loss = reshape(y, shape=[])
        }
        """;
    try (Model model =
        Ingot.compile("g", text, CompileOptions.defaults().withGradient("loss")).load()) {
      Map<String, Tensor> results = model.run(Map.of("x", Tensor.of(new float[8], 1, 8)));
      // The scale is 1, and the word 0x76543210 holds the levels 0, 2, 4, 6, 1, 3, 5 and 7.
      assertThat(results.values())
          .contains(Tensor.of(new float[] {-8, -6, -4, -2, -7, -5, -3, -1}, 8));
    }
  }

  @Test
  void refusesAWeightThatIsNotFinite() throws IOException {
    Files.writeString(
        file,
        "graph g(x: f32[n, 16]) -> (y) {\n param w: f32[2, 16] = ones\n y = linear(x, div(w, 0))\n}");
    assertThatThrownBy(() -> WeightQuantizer.defaults().quantize(file))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("a weight is Infinity");
  }

  private static Map<String, Tensor> run(Compilation compiled, LoadOptions options) {
    try (Model model = compiled.load(options)) {
      return model.run(IDS);
    }
  }

  private static void assertClose(
      Map<String, Tensor> expected, Map<String, Tensor> actual, Tolerance tolerance) {
    assertThat(tolerance.mismatch(expected.get("logits"), actual.get("logits"))).isEmpty();
  }
}
