package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.Compilation;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.CompressedFormat;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Encoding;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.SequenceState;
import dev.ingot.runtime.state.HeapState;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Compressed weights and KV caches, under the stand-in driver. */
@ExtendWith(StandIn.class)
class GpuDecoderTest {
  private static final Graph DECODER =
      GraphParser.parse(
          """
          graph decoder(x: f32[b, 2, n, 4], ok: bool[b], past: f32[b, 2, p, 4]) -> (y, present) {
            present = concat(past, x, axis=2)
            y = attention(assert(x, ok, message="not ok"), present, present, causal=true)
          }
          """);

  private static final Compilation COMPILED = Ingot.compile(DECODER, KernelCase.ON_GPU);

  private final RandomTensors random = new RandomTensors(1);
  private Tensor past = Tensor.zeros(ElementType.F32, 2, 2, 0, 4);

  @Test
  void aStepCopiesOnlyItsOwnValuesAndNeitherAllocatesNorBuildsAGraph() {
    try (Model model = COMPILED.load();
        SequenceState sequence = model.newSequence()) {
      step(sequence, 3);
      Stream.of("uploaded", "downloaded", "allocations", "graphs", "replays")
          .forEach(counter -> StandIn.set(counter, 0));
      for (int i = 0; i < 5; i++) {
        step(sequence, 1);
      }
      assertThat(StandIn.get("uploaded")).isEqualTo(5 * (16 * Float.BYTES + 2));
      assertThat(StandIn.get("downloaded")).isEqualTo(5 * 16 * Float.BYTES);
      assertThat(StandIn.get("allocations")).isZero();
      assertThat(StandIn.get("graphs")).isZero();
      assertThat(StandIn.get("replays")).isEqualTo(5);
    }
  }

  @Test
  void aPromptGivesOnlyItsLastLogitsAndAStepUpdatesOnlyWhatTheLengthChanges() {
    Graph graph =
        GraphParser.parse(
            """
            graph head(x: f32[1, 1, n, 4], past: f32[1, 1, p, 4]) -> (y, present) {
              param w: f32[12, 4] = glorot(seed=1)
              param b: f32[12] = glorot(seed=2)
              present = concat(past, x, axis=2)
              y = tanh(linear(attention(x, present, present, causal=true), w, b))
            }
            """);
    past = Tensor.zeros(ElementType.F32, 1, 1, 0, 4);
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU).load();
        SequenceState sequence = model.newSequence()) {
      for (int tokens : new int[] {5, 3, 7, 1, 1}) {
        Tensor x = random.next(ElementType.F32, 1, 1, tokens, 4);
        Map<String, Tensor> expected = Evaluator.run(graph, Map.of("x", x, "past", past));
        Stream.of("downloaded", "updates").forEach(counter -> StandIn.set(counter, 0));
        Models.assertClose(
            Map.of("y", HeapState.slice(expected.get("y"), 2, tokens - 1, 1)),
            Map.of("y", sequence.runLast(Map.of("x", x), "y")),
            tokens + " tokens");
        assertThat(StandIn.get("downloaded")).isEqualTo(12 * Float.BYTES);
        past = expected.get("present");
      }
      assertThat(StandIn.get("updates")).as("the append and the attention").isEqualTo(2);
      step(graph, sequence, Map.of("x", random.next(ElementType.F32, 1, 1, 3, 4)));
    }
  }

  @ParameterizedTest
  @CsvSource({"F16, F32, 2", "BF16, F32, 2", "F16, F16, 2", "F32, F16, 3"})
  void aCacheOf16BitFloatsStaysOnTheGpu(ElementType type, Precision precision, int launches) {
    Graph graph =
        GraphParser.parse(
            """
            graph halves(x: T[1, 2, n, 8], past: T[1, 2, p, 8]) -> (y, present) {
              wide = cast(x, type="f32")
              all = concat(cast(past, type="f32"), wide, axis=2)
              y = attention(wide, all, all, causal=true)
              present = cast(all, type="T")
            }
            """
                .replace("T", type.toString()));
    Tolerance tolerance =
        precision == Precision.F32 ? Tolerance.standard() : new Tolerance.Elementwise(2e-3, 2e-3);
    past = random.next(ElementType.F32, 1, 2, 254, 8).cast(ElementType.F16).cast(type);
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU.withPrecision(precision)).load();
        SequenceState sequence = model.newSequence()) {
      sequence.set("past", past);
      for (int i = 0; i < 3; i++) {
        Tensor x = random.next(ElementType.F32, 1, 2, 1, 8).cast(ElementType.F16).cast(type);
        Map<String, Tensor> inputs = Map.of("x", x, "past", past);
        Map<String, Tensor> expected = Evaluator.run(graph, inputs);
        past = expected.get("present");
        assertThat(model.run(inputs).get("present")).isEqualTo(past);
        Stream.of("uploaded", "downloaded", "launches").forEach(counter -> StandIn.set(counter, 0));
        Tensor y = sequence.run(Map.of("x", x)).get("y");
        assertThat(tolerance.mismatch(expected.get("y"), y)).isEmpty();
      }
      assertThat(StandIn.get("uploaded")).isEqualTo(16L * type.bytes());
      assertThat(StandIn.get("downloaded")).isEqualTo(16 * Float.BYTES);
      assertThat(StandIn.get("launches")).as("none converts the cache").isEqualTo(launches);
      assertThat(sequence.get("past")).isEqualTo(past);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "next = tanh(add(linear(h0, w), x))",
        "next: f32[2, 4] = loop i < 3 carry h: f32[2, 4] = h0 { yield tanh(add(linear(h, w), x)) }"
      })
  void aRecurrentStateStaysOnTheGpuAndOutlivesAFailedCall(String cell) {
    Graph graph =
        GraphParser.parse(
            """
            graph cell(x: f32[2, 4], at: i64[1], h0: f32[2, 4]) -> (y, hn) {
              param w: f32[4, 4] = glorot(seed=1)
              %s
              hn = neg(next)
              y = gather(linear(next, w), at, axis=1)
            }
            """
                .formatted(cell));
    Tensor state = Tensor.zeros(ElementType.F32, 2, 4);
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU).load();
        SequenceState sequence = model.newSequence()) {
      for (int i = 0; i < 4; i++) {
        Tensor x = random.next(ElementType.F32, 2, 4);
        assertThatThrownBy(() -> sequence.run(Map.of("x", x, "at", Tensor.of(new long[] {4}, 1))))
            .hasMessageContaining("out of range");
        Tensor at = Tensor.of(new long[] {i}, 1);
        Map<String, Tensor> expected = Evaluator.run(graph, Map.of("x", x, "at", at, "h0", state));
        Stream.of("uploaded", "downloaded", "allocations").forEach(name -> StandIn.set(name, 0));
        Models.assertClose(
            Map.of("y", expected.get("y")), sequence.run(Map.of("x", x, "at", at)), "step " + i);
        state = expected.get("hn");
      }
      assertThat(StandIn.get("uploaded")).isEqualTo(8 * Float.BYTES + Long.BYTES);
      assertThat(StandIn.get("downloaded")).isEqualTo(2 * Float.BYTES);
      assertThat(StandIn.get("allocations")).isZero();
      Models.assertClose(Map.of("h0", state), Map.of("h0", sequence.get("h0")), "the state");
    }
  }

  @Test
  void aCacheSurvivesGrowingCuttingSettingAndAFailedCall() {
    try (Model model = COMPILED.load();
        SequenceState sequence = model.newSequence()) {
      past = random.next(ElementType.F32, 2, 2, 254, 4);
      sequence.set("past", past);
      step(sequence, 1);
      step(sequence, 3);
      step(sequence, 0);
      assertThatThrownBy(() -> sequence.run(inputs(2, false)))
          .hasMessageMatching("node .*: not ok");
      sequence.truncate(5);
      past = HeapState.slice(past, 2, 0, 5);
      step(sequence, 2);
      assertThat(sequence.get("past").toFloatArray()).isEqualTo(past.toFloatArray());

      Map<String, Tensor> plain = new HashMap<>(inputs(2, true));
      plain.put("past", past);
      Models.assertClose(Evaluator.run(DECODER, plain), model.run(plain), "without a sequence");
    }
  }

  /** A merged decoder has this form. Its other branch has no work for the GPU. */
  @Test
  void aCachePassesThroughBranches() {
    Graph graph =
        GraphParser.parse(
            """
            graph merged(x: f32[1, 1, n, 4], gpu: bool[], past: f32[1, 1, p, 4]) -> (y, present) {
              y: f32[1, 1, n, 4], present: f32[1, 1, p + n, 4] = if gpu {
                all = concat(past, x, axis=2)
                yield attention(x, all, all), all
              } else {
                joined = concat(past, x, axis=2) @host
                yield x, joined
              }
            }
            """);
    past = Tensor.zeros(ElementType.F32, 1, 1, 0, 4);
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU).load();
        SequenceState sequence = model.newSequence()) {
      for (boolean gpu : new boolean[] {true, true, false, true, true}) {
        Map<String, Tensor> inputs =
            Map.of(
                "x",
                random.next(ElementType.F32, 1, 1, 1, 4),
                "gpu",
                Tensor.of(new boolean[] {gpu}));
        StandIn.set("uploaded", 0);
        step(graph, sequence, inputs);
      }
      assertThat(StandIn.get("uploaded")).isEqualTo(4 * Float.BYTES);
    }
  }

  @Test
  void aModelFreesTheCachesThatOutliveIt() {
    Model model = COMPILED.load();
    try (SequenceState sequence = model.newSequence()) {
      step(sequence, 1);
      model.close();
      assertThat(StandIn.get("handles")).isZero();
      assertThatThrownBy(() -> sequence.get("past")).hasMessageContaining("its model is closed");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"F32", "F16"})
  void readsCompressedWeightsAsTheyAre(Precision precision) {
    List<CompressedFormat> formats =
        List.of(
            new CompressedFormat(Encoding.U4, 160, 32, Encoding.F32, Encoding.NONE),
            new CompressedFormat(Encoding.U8, 160, 16, Encoding.F16, Encoding.U8),
            CompressedFormat.ofHalves(Encoding.BF16, 160));
    Graph graph = new Graph("compressed");
    Node x =
        graph.add(
            "x",
            Node.input(new TensorType(ElementType.F32, List.of(Dim.symbol("n"), Dim.of(160)))));
    Map<String, Tensor> inputs = new HashMap<>();
    for (CompressedFormat format : formats) {
      String name = format.levels().toString();
      Tensor words = randomRows(format, format.levels() == Encoding.U4 ? 36 : 19);
      inputs.put(name, words);
      Node w =
          graph.add(name, Node.input(new TensorType(ElementType.I32, Dim.listOf(words.shape()))));
      OpCall linear =
          format
              .call(Compression.COMPRESSED_LINEAR)
              .with(Compression.ROUND, format.levels() == Encoding.U4);
      graph.addOutput(graph.add(name + ".y", Node.call(linear, List.of(x, w))));
      graph.addOutput(
          graph.add(name + ".plain", Node.call(format.call(Compression.DECOMPRESS), List.of(w))));
    }
    try (Model model = Ingot.compile(graph, KernelCase.ON_GPU.withPrecision(precision)).load()) {
      for (int rows : new int[] {1, 9}) {
        inputs.put("x", random.next(ElementType.F32, rows, 160));
        Map<String, Tensor> actual = model.run(inputs);
        Evaluator.run(graph, inputs)
            .forEach(
                (name, expected) -> {
                  if (precision == Precision.F16 && name.endsWith(".y")) {
                    KernelCase.assertRounded(expected, actual.get(name), name);
                  } else {
                    Models.assertClose(
                        Map.of(name, expected), Map.of(name, actual.get(name)), rows + " rows");
                  }
                });
        assertThat(model.plan(inputs))
            .filteredOn(step -> step.kind().equals("compressed_linear"))
            .hasSize(formats.size())
            .allMatch(step -> step.implementation().endsWith("_1x16") == (rows == 1));
      }
    }
  }

  private static Tensor randomRows(CompressedFormat format, int count) {
    Random random = new Random(count);
    int top = format.levels() == Encoding.U4 ? 16 : 256;
    int[] words =
        IntStream.range(0, count)
            .mapToObj(
                row ->
                    format.compress(
                        draw(
                            random,
                            format.channels(),
                            top,
                            format.levels().isInteger() ? 1 : 0x1p-8f),
                        draw(random, format.blocks(), 256, 0x1p-14f),
                        draw(random, format.blocks(), top, 1)))
            .flatMapToInt(Arrays::stream)
            .toArray();
    return Tensor.of(words, count, format.words());
  }

  private static float[] draw(Random random, int count, int bound, float unit) {
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = random.nextInt(bound) * unit;
    }
    return values;
  }

  private void step(SequenceState sequence, int tokens) {
    step(DECODER, sequence, inputs(tokens, true));
  }

  private void step(Graph graph, SequenceState sequence, Map<String, Tensor> inputs) {
    Map<String, Tensor> all = new HashMap<>(inputs);
    all.put("past", past);
    Map<String, Tensor> expected = Evaluator.run(graph, all);
    Models.assertClose(Map.of("y", expected.get("y")), sequence.run(inputs), "after " + past);
    past = expected.get("present");
  }

  private Map<String, Tensor> inputs(int tokens, boolean ok) {
    return Map.of(
        "x",
        random.next(ElementType.F32, 2, 2, tokens, 4),
        "ok",
        Tensor.of(new boolean[] {true, ok}, 2));
  }
}
