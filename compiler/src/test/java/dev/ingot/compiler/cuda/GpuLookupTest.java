package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.Models;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

@ExtendWith(StandIn.class)
class GpuLookupTest {
  @Test
  void trainsATableOnTheHostAsTheCpuDoes() {
    Graph graph =
        GraphParser.parse(
            """
            graph trains(ids: u64[n, *], label: f32[n]) -> (y, pushed) {
              table t: f32[4]
              param w: f32[4, 4] = glorot(seed=1)
              y = sigmoid(linear(embedding_bag(t, ids, combine="sum"), w))
              pushed = embedding_bag_push(t, ids, y, label, combine="sum")
            }
            """);
    Map<String, Tensor> inputs =
        Map.of(
            "ids", Tensor.ragged(new long[] {1, 2, 1}, new int[] {0, 2, 3}),
            "label", Tensor.of(new float[] {1, 0}, 2));
    try (Model cpu = Ingot.compile(graph, Models.CHECKED).load();
        Model gpu = Ingot.compile(graph, KernelCase.ON_GPU).load()) {
      for (int step = 0; step < 3; step++) {
        Models.assertClose(cpu.run(inputs), gpu.run(inputs), "step " + step);
      }
      assertThat(gpu.device()).isEqualTo("cuda:0");
      assertThat(gpu.tables().orElseThrow().sparse("t").statistics().clicks()).isEqualTo(6);
    }
  }
}
