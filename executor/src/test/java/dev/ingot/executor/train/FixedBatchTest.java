package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.compiler.onnx.export.OnnxWriter;
import dev.ingot.executor.Folder;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.table.Selection;
import dev.ingot.runtime.table.TableStore;
import dev.ingot.tensor.AtomicFile;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Training a graph that fixes the size of a batch, so that the last one is padded. */
class FixedBatchTest {
  private Folder folder;

  @BeforeEach
  void writeFiles(@TempDir Path root) {
    folder = Jobs.clicks(root);
  }

  @Test
  void fineTunesAnOnnxModelOfAFixedBatchWithALossOfTheJobs() {
    AtomicFile.write(
        folder.path("model.onnx"),
        OnnxWriter.model(
            GraphParser.parse(
                "graph g(x: f32[8, 2]) -> (y) {\n param w: f32[1, 2] = zeros\n y = linear(x, w)\n}")));
    folder.data(
        "a",
        IntStream.range(0, 203)
            .mapToObj(i -> "1 %d 1 0 2 %d %d\n".formatted(2 * (i % 3) - 3 * (i % 2), i % 3, i % 2))
            .collect(Collectors.joining()));
    folder.write("feed.conf", Folder.FEED);
    Jobs.train(
        folder,
        "init_prog_file: 'model.onnx' max_epoch: 3",
        "learning_rate: 0.2 loss_function: SQUARED_ERROR prediction: 'y' label: 'label'",
        "");
    assertThat(folder.parse().run()).allMatch(epoch -> epoch.examples() == 203);
    Map<String, Tensor> outputs =
        Evaluator.run(
            Checkpoint.read(folder.path("out/m_epoch2.model")).servingGraph(),
            Map.of("x", Tensor.of(Arrays.copyOf(new float[] {1, 0, 0, 1}, 16), 8, 2)));
    assertThat(outputs.get("y").range(0, 2).toFloatArray())
        .containsExactly(new float[] {2, -3}, within(1e-3f));
  }

  @Test
  void givesATableNoneOfTheExamplesThatFillUpAFixedBatch() {
    folder.data("a", "1 1 1 5 2 1 2\n1 0 1 5 2 3 4\n1 1 1 6 2 5 6\n");
    String table = "table { name: 'rows' embedx_threshold: 0 scale_by_batch_size: false }";
    List<float[]> weights = new ArrayList<>();
    for (String size : List.of("n", "8")) {
      folder.write("model.ir", Jobs.MODEL.replace("[n,", "[" + size + ","));
      Jobs.train(
          folder, "model_prefix: '" + size + "'", "optimizer: ADAM learning_rate: 0.05", table);
      folder.run();
      try (TableStore store = TableStore.embedded()) {
        Checkpoint.read(folder.path("out/" + size + "_epoch0.model"))
            .loadTables(store, Selection.all());
        assertThat(store.sparse("rows").statistics()).asString().contains("3.0 shows, 2.0 clicks");
        weights.add(store.sparse("rows").pull(5, 6));
      }
    }
    assertThat(weights.get(1)).containsExactly(weights.get(0), within(1e-7f));
  }

  @Test
  void weighsTheExamplesOfAFilledUpBatchAlike() {
    folder.data("a", "1 1 1 5 2 1 2\n1 0 1 5 2 3 4\n1 1 1 6 2 5 6\n");
    String byExample = "sigmoid_cross_entropy(logit, label)";
    String fixed = Jobs.MODEL.replace("[n,", "[4,");
    List<String> models =
        List.of(
            Jobs.MODEL,
            fixed,
            fixed.replace(byExample, "reduce_mean(" + byExample + ", axes=[0])"));
    List<float[]> weights = new ArrayList<>();
    for (String model : models) {
      String prefix = "m" + weights.size();
      folder.write("model.ir", model);
      Jobs.train(folder, "model_prefix: '" + prefix + "'", "learning_rate: 0.1", "");
      folder.run();
      Checkpoint trained = Checkpoint.read(folder.path("out/" + prefix + "_epoch0.model"));
      weights.add(trained.servingGraph().node("w").orElseThrow().load().toFloatArray());
    }
    assertThat(weights)
        .allSatisfy(w -> assertThat(w).containsExactly(weights.get(0), within(1e-6f)));
  }
}
