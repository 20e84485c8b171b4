package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Ingot;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.Tolerance;
import dev.ingot.tensor.random.RandomTensors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Holds every tile of a precision to the evaluator, on a GPU of any size. The batch grows until the
 * plans have taken all tiles. It repeats a few items, so that the evaluator need not grow with it.
 */
record TileCase(Precision precision, double error, List<String> tiles) {
  private static final int PERIOD = 3;
  private static final int MAX_BATCH = 2000;

  private static final Graph GRAPH =
      GraphParser.parse(
          """
          graph tiles(a: f32[n, m, 200], b: f32[n, m, 200], c: f32[n, m, 200], d: f32[n, 60, 200]) -> (narrow, middle, wide, low) {
            param w: f32[30, 200] = glorot(seed=1)
            param v: f32[60, 200] = glorot(seed=2)
            param u: f32[250, 200] = glorot(seed=3)
            narrow = linear(a, w)
            middle = linear(b, v)
            wide = linear(c, u)
            low = matmul(d, d, y_perm=[0, 2, 1]) |> mul(_, 0.05)
          }
          """);

  /** The samples by their number of rows, which all precisions share. */
  private static final Map<Integer, Sample> SAMPLES = new HashMap<>();

  static Stream<TileCase> all() {
    List<String> tensorTiles = List.of("128x128", "128x32", "128x64", "32x32", "64x64");
    return Stream.of(
        new TileCase(Precision.F32, 1e-5, List.of("128x32", "128x64", "32x32", "64x64")),
        new TileCase(Precision.TF32, 2e-3, tensorTiles),
        new TileCase(Precision.F16, 2e-3, tensorTiles));
  }

  void check() {
    Set<String> used = new TreeSet<>();
    try (Model model = Ingot.compile(GRAPH, KernelCase.ON_GPU.withPrecision(precision)).load()) {
      checkIfNew(model, 20, 1, used);
      for (int batch = 4; batch < MAX_BATCH && used.size() < tiles.size(); batch += batch / 3) {
        checkIfNew(model, 125, batch, used);
      }
    }
    assertThat(used).containsExactlyElementsOf(tiles);
  }

  private void checkIfNew(Model model, int rows, int batch, Set<String> used) {
    Sample sample = SAMPLES.computeIfAbsent(rows, Sample::of);
    Map<String, Tensor> inputs = repeated(sample.inputs(), batch);
    List<String> planned =
        model.plan(inputs).stream()
            .filter(step -> step.operations() > 0)
            .map(step -> step.implementation().replaceAll(".*_| .*", ""))
            .toList();
    if (used.addAll(planned)) {
      Map<String, Tensor> actual = model.run(inputs);
      Tolerance tolerance = new Tolerance.Elementwise(error, error);
      repeated(sample.outputs(), batch)
          .forEach(
              (name, expected) ->
                  assertThat(tolerance.mismatch(expected, actual.get(name)))
                      .as("%s in %s", name, planned)
                      .isEmpty());
    }
  }

  private static Map<String, Tensor> repeated(Map<String, Tensor> tensors, int batch) {
    return tensors.entrySet().stream()
        .collect(Collectors.toMap(Map.Entry::getKey, entry -> repeated(entry.getValue(), batch)));
  }

  private static Tensor repeated(Tensor items, int batch) {
    Tensor all = Tensor.zeros(ElementType.F32, batch, items.size(1), items.size(2));
    int each = items.elementCount() / PERIOD;
    for (int i = 0; i < batch; i++) {
      items.copyTo(i % PERIOD * each, all, i * each, each);
    }
    return all;
  }

  private record Sample(Map<String, Tensor> inputs, Map<String, Tensor> outputs) {
    static Sample of(int rows) {
      RandomTensors random = new RandomTensors(rows);
      Tensor x = random.next(ElementType.F32, PERIOD, rows, 200);
      Map<String, Tensor> inputs =
          Map.of("a", x, "b", x, "c", x, "d", random.next(ElementType.F32, PERIOD, 60, 200));
      return new Sample(inputs, Evaluator.run(GRAPH, inputs));
    }
  }
}
