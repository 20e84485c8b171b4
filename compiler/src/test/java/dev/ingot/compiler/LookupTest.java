package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.source.SampleInputs;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.Row;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.runtime.table.TableSetting;
import dev.ingot.runtime.table.TableSettings;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LookupTest {
  private static final String SERVING =
      """
      graph serving(a: u64[n, *], b: u64[n, *]) -> (sum, y) {
        table t: f32[2]
        sum = embedding_bag(t, a, combine="sum")
        y = mul(embedding_bag(t, b, combine="mean", cvm=true), 2)
      }""";

  private static final Compilation TRAINING =
      Models.compile(
          """
          graph training(a: u64[n, *], b: u64[n, 2], g: f32[n, 4], label: f32[n, 1]) -> (p, y, q) {
            table t: f32[2]
            y = embedding_bag(t, a, combine="sum")
            p = embedding_bag_push(t, a, add(y, 1), label, combine="sum")
            q = embedding_bag_push(t, b, g, combine="mean", cvm=true)
          }""");

  private static final long PADDING = 0;
  private static final long HIGH = -5;

  private final TableStore store = TableStore.embedded();
  private final LoadOptions options = LoadOptions.defaults().withThreads(1).withTables(store);

  /** A push takes exactly its gradient off a new row. */
  private final SparseTable table =
      store.sparse(
          "t",
          2,
          TableSettings.defaults()
              .with(TableSetting.EMBEDX_THRESHOLD, 0)
              .with(TableSetting.INITIAL_RANGE, 0)
              .with(TableSetting.LEARNING_RATE, 1)
              .with(TableSetting.PADDING_ID, PADDING)
              .with(TableSetting.DUMP_SLOT, true));

  @AfterEach
  void close() {
    store.close();
  }

  private static Graph parse(String text) {
    return GraphParser.parse(text);
  }

  private static Map<String, Tensor> batch(Tensor a) {
    return Map.of(
        "a", a,
        "b", Tensor.keys(new long[] {7, 9, 9, PADDING}, 2, 2),
        "g", Tensor.of(new float[] {99, 99, 4, 8, 99, 99, 1, 2}, 2, 4),
        "label", Tensor.of(new float[] {1, 0}, 2, 1));
  }

  @Test
  void servesFromTheRowsInItsJarOrFromAGivenStore(@TempDir Path folder) {
    table.push(new Push(2, 1).add(7, 1, -1, -2).add(HIGH, 0, -10, -20));
    Path jar = folder.resolve("serving.jar");
    Compilation compiled = Ingot.compile(parse(SERVING), Models.CHECKED.withTables(store));
    compiled.writeJar(jar);
    Tensor keys = Tensor.ragged(new long[] {7, HIGH, 7, 8, HIGH, PADDING}, new int[] {0, 4, 4, 6});
    float ln2 = (float) Math.log(2);
    float[] means = {1.5f * ln2, -ln2 / 2, 6, 12, 0, 0, 0, 0, 2 * ln2, -2 * ln2, 20, 40};
    for (Model loaded :
        List.of(compiled.load(), Ingot.load(jar, LoadOptions.defaults()), compiled.load(options))) {
      try (Model model = loaded) {
        Map<String, Tensor> outputs = model.run(Map.of("a", keys, "b", keys));
        assertThat(outputs.get("sum").toFloatArray()).containsExactly(12, 24, 0, 0, 10, 20);
        assertThat(outputs.get("y").toFloatArray()).containsExactly(means, within(1e-6f));
        model.tables().orElseThrow().sparse("t").push(new Push(2, 1).add(8, 0, -1, -1));
        assertThat(model.run(Map.of("a", keys, "b", keys)).get("sum").getDouble(0)).isEqualTo(13);
      }
    }
  }

  @Test
  void meanOfEqualRowsIsThatRow() {
    table.push(new Push(2, 1).add(7, 1, -1, -3));
    long[] sevens = new long[41];
    Arrays.fill(sevens, 7);
    Tensor keys = Tensor.keys(sevens, 1, sevens.length);
    try (Model model = Models.compile(SERVING).load(options)) {
      assertThat(model.run(Map.of("a", keys, "b", keys)).get("y").toFloatArray()).endsWith(2, 6);
    }
  }

  @Test
  void mergesThePushesOfATableByKey() {
    try (Model model = TRAINING.load(options)) {
      Map<String, Tensor> outputs =
          model.run(batch(Tensor.ragged(new long[] {7, HIGH, 7, PADDING}, new int[] {0, 2, 4})));
      assertThat(outputs.get("y").toFloatArray()).containsOnly(0);
      assertThat(outputs.get("p").toLongArray()).containsExactly(3);
    }
    // Key 7 gets (1, 1) twice and half of (4, 8), times a batch of 2, over 3 shows.
    Row row = table.row(7).orElseThrow();
    assertThat(table.pull(7, HIGH, 9))
        .containsExactly(new float[] {-8 / 3f, -4, -2, -2, -3, -6}, within(1e-6f));
    assertThat(List.of(row.show(), row.click())).containsExactly(3f, 1f);
    assertThat(table.row(9).orElseThrow().slot()).isOne();
    assertThat(table.row(PADDING)).isEmpty();
  }

  @Test
  void neitherPlansNorAllocatesForAnotherNumberOfKeys() {
    Map<String, Tensor> many = batch(Tensor.ragged(new long[] {1, 2, 3, 4}, new int[] {0, 1, 4}));
    Map<String, Tensor> few = batch(Tensor.ragged(new long[] {1}, new int[] {0, 0, 1}));
    Map<String, Tensor> outputs =
        Map.of(
            "p", Tensor.zeros(ElementType.I64),
            "y", Tensor.zeros(ElementType.F32, 2, 2),
            "q", Tensor.zeros(ElementType.I64));
    try (Model model = TRAINING.load(options)) {
      model.run(many, outputs);
      model.run(many, outputs);
      long stream =
          Thread.getAllStackTraces().keySet().stream()
              .filter(thread -> thread.getName().equals("ingot-Training-0"))
              .mapToLong(Thread::getId)
              .max()
              .orElseThrow();
      var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
      long before = threads.getThreadAllocatedBytes(stream);
      model.run(few, outputs);
      assertThat(threads.getThreadAllocatedBytes(stream)).isEqualTo(before);
      assertThat(outputs.get("q").getLong(0)).isEqualTo(3);
      assertThat(model.profile(few).stream().map(timed -> timed.step().kind()))
          .startsWith("pull")
          .endsWith("push");
    }
  }

  @Test
  void compilesItsPlacedGraphAgainAndSamplesItsInputs() {
    String placed = Printer.print(TRAINING.inspection().graph());
    Graph again = Models.compile(placed).inspection().graph();
    assertThat(Printer.print(again)).isEqualTo(placed);
    Map<String, Tensor> inputs =
        SampleInputs.complete(again, Map.of(), new Bindings(Map.of("n", 3L), Map.of(), Map.of()));
    assertThat(inputs.get("a")).hasToString("u64[3, *]");
    assertThat(SampleInputs.complete(again, Map.of("a", inputs.get("a")), Bindings.NONE).get("b"))
        .hasToString("u64[3, 2]");
    assertThat(Models.run(TRAINING, inputs).get("y").shape()).containsExactly(3, 2);
  }

  @Test
  void countsANegativeLabelAsNoClick() {
    Map<String, Tensor> inputs =
        new HashMap<>(batch(Tensor.ragged(new long[] {3, 3}, new int[] {0, 1, 2})));
    inputs.put("label", Tensor.of(new float[] {1, -1}, 2, 1));
    try (Model model = TRAINING.load(options)) {
      model.run(inputs);
    }
    assertThat(table.row(3).orElseThrow().click()).isOne();
  }

  @Test
  void namesTheCallersInputsWhereSizesDisagree() {
    Compilation sum =
        Models.compile(
            """
            graph g(a: u64[n, *], x: f32[m, 2]) -> (y) {
              table t: f32[2]
              y = add(embedding_bag(t, a, combine="sum"), x)
            }""");
    Map<String, Tensor> inputs =
        Map.of(
            "a",
            Tensor.ragged(new long[1], new int[] {0, 0, 1}),
            "x",
            Tensor.zeros(ElementType.F32, 3, 2));
    assertThatThrownBy(() -> Models.run(sum, inputs))
        .hasMessageEndingWith("for the inputs a: u64[2, *], x: f32[3, 2]");
  }

  @Test
  void refusesWhatDoesNotFit() {
    Tensor ragged = Tensor.ragged(new long[1], new int[] {0, 0, 1});
    Map<String, Tensor> inputs = new HashMap<>(batch(ragged));
    inputs.put("b", ragged);
    assertThatThrownBy(() -> Models.run(TRAINING, inputs))
        .hasMessage("input b: expected u64[n, 2], but got u64[2, *]");
    assertThatThrownBy(() -> Models.compile(SERVING.replace("f32[2]", "f32[3]")).load(options))
        .hasMessageStartingWith("table t: is sparse, with rows of 2 weights, but");
    assertThatThrownBy(
            Ingot.compile(
                    parse(SERVING.replaceAll("\\bt\\b", "u")), Models.CHECKED.withTables(store))
                ::source)
        .hasMessageEndingWith("there is no table u; there are [t]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"abs(p)", "abs(g)"})
  void refusesAPushThatIsNoOutput(String output) {
    String text =
        """
        graph g(a: u64[n, *], g: f32[n, 2]) -> (y) {
          table t: f32[2]
          p = embedding_bag_push(t, a, g, combine="sum")
          y = %s
        }"""
            .formatted(output);
    assertThatThrownBy(() -> Models.compile(text))
        .hasMessageEndingWith("p is a push, so it must be an output that no node reads");
  }
}
