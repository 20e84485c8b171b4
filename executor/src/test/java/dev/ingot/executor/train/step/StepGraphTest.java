package dev.ingot.executor.train.step;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.Folder;
import dev.ingot.executor.train.Jobs;
import dev.ingot.ir.graph.Graph;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StepGraphTest {
  @Test
  void scalesTheGradientsOfNormalisationStatistics(@TempDir Path root) {
    Folder folder = new Folder(root);
    folder.write(
        "model.ir",
        """
        graph g(x: f32[n, 2]) -> (loss) {
          param w: f32[2] = zeros
          param n.batch_sum: f32[2] = zeros
          param n.batch_square_sum: f32[2] = zeros
          loss = mul(x, add(w, add(n.batch_sum, n.batch_square_sum)))
        }
        """);

    folder.data("a", "1 0 1 0 2 16 16\n".repeat(4));
    Jobs.train(folder, "", "learning_rate: 1 scale_datanorm: 0.25", "");
    folder.run();

    Graph trained = Checkpoint.read(folder.path("out/m_epoch0.model")).graph();
    assertThat(Stream.of("w", "n.batch_sum", "n.batch_square_sum"))
        .map(name -> trained.node(name).orElseThrow().load().getDouble(0))
        .containsExactly(-8.0, -8.0 / 4, -((8.0 - 1) / 4 + 1));
  }
}
