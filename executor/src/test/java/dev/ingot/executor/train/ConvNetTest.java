package dev.ingot.executor.train;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.ingot.compiler.checkpoint.Checkpoint;
import dev.ingot.executor.Folder;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Holds ten steps to PyTorch's, which {@code src/test/python/convnet_reference.py} prints. */
class ConvNetTest {
  private static final String GRAPH =
      """
      graph net(x: f32[n, 2, 8, 8], label: i64[n]) -> (loss) {
        param w1: f32[4, 2, 3, 3] = file("w1.npy")
        param b1: f32[4] = file("b1.npy")
        param w2: f32[4, 2, 2, 2] = file("w2.npy")
        param scale: f32[8] = file("scale.npy")
        param w3: f32[3, 8] = file("w3.npy")
        param b3: f32[3] = file("b3.npy")
        a = max_pool(relu(conv(x, w1, b1, pads=[1, 1, 1, 1])), kernel=[2, 2], strides=[2, 2])
        b = avg_pool(tanh(conv_transpose(a, w2, strides=[2, 2])), kernel=[4, 4], strides=[4, 4])
        c = layer_norm(reshape(b, shape=[n, 8]), scale)
        loss = softmax_cross_entropy(linear(c, w3, b3), label)
      }
      """;

  private static Tensor wave(int phase, long... shape) {
    Tensor tensor = Tensor.zeros(ElementType.F32, shape);
    IntStream.range(0, tensor.elementCount())
        .forEach(i -> tensor.setDouble(i, Math.sin((double) i * i * 0.37 + phase) / 2));
    return tensor;
  }

  @ParameterizedTest
  @CsvSource({"SGD, momentum: 0.9", "ADAGRAD, ''", "ADAM, ''"})
  void agreesWithPyTorch(String optimizer, String more, @TempDir Path root) throws IOException {
    Folder folder = new Folder(root);
    Graph graph = GraphParser.parse(folder.write("model.ir", GRAPH));
    List<String> names = List.of("w1", "b1", "w2", "scale", "w3", "b3");
    names.forEach(
        name ->
            Npy.write(
                folder.path(name + ".npy"),
                wave(names.indexOf(name), graph.node(name).orElseThrow().type().sizes())));
    Npy.write(folder.path("data.x.npy"), wave(9, 39, 2, 8, 8));
    Npy.write(
        folder.path("data.y.npy"),
        Tensor.of(LongStream.range(0, 39).map(i -> i % 3).toArray(), 39));
    folder.write("list", "data.x.npy");
    folder.write(
        "feed.conf",
        "npy_desc { inputs { name: 'x' suffix: '.x.npy' } inputs { name: 'label' suffix: '.y.npy' } }");
    Jobs.train(
        folder,
        "datafeed_class: 'NpyDataFeed' batch_size: 4",
        "optimizer: " + optimizer + " learning_rate: 0.05 shuffle: false " + more,
        "");

    folder.run();

    Graph trained = Checkpoint.read(folder.path("out/m_epoch0.model")).graph();
    try (InputStream in = getClass().getResourceAsStream("convnet.txt")) {
      List<String[]> lines =
          new String(in.readAllBytes(), StandardCharsets.UTF_8)
              .lines()
              .map(line -> line.split(" "))
              .filter(line -> line[0].equals(optimizer))
              .toList();
      assertThat(lines).hasSameSizeAs(names);
      for (String[] line : lines) {
        float[] expected = new float[line.length - 2];
        IntStream.range(0, expected.length)
            .forEach(i -> expected[i] = Float.parseFloat(line[i + 2]));
        assertThat(trained.node(line[1]).orElseThrow().load().toFloatArray())
            .as(line[1])
            .containsExactly(expected, within(1e-4f));
      }
    }
  }
}
