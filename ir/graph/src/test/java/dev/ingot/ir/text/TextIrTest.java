package dev.ingot.ir.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.TensorType;
import dev.ingot.ir.weights.WeightLayout;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Npy;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextIrTest {
  @TempDir Path folder;

  @Test
  void printsWhatItParsed() {
    String text =
        """
        graph all(x: f32[n, 4, (h + 1) / 2, h], `keys/0`: u64[n, *]) -> (y, bag, `nan`) {
          table rows: f32[8]
          param w: f32[4, 4, 3, 3] = glorot(seed=-1)
          trainable param b: f32[4] = [0.1, -0.0, 1e-5, inf]
          param flags: bool[2, 1] = [[true], [false]] @disk
          param big: u64[] = 18446744073709551615
          param far: f32[100] = file("a b/w.npy")

          init {
            w.cuda = sync(w) @cuda:1
          }
          w.back = sync(w.cuda) @host
          y = conv(x, w.back, b, pads=[1, 1, 1, 1]) |> sub(x, _) |> clip(_, min=0) |> relu as `/conv/Conv` @host
          bag = embedding_bag(rows, `keys/0`, combine="sum")
          `nan` = mul(bag, nan)
        }
        """;
    assertThat(Printer.print(GraphParser.parse(text))).isEqualTo(text);
  }

  @Test
  void namesNestedCallsAndDropsDefaults() {
    Graph graph =
        GraphParser.parse(
            """
            graph g(x: f32[n, 2]) -> (y, z) {
              y = softmax(add(leaky_relu(x, alpha=0.01), 2), axis=-1)
              y.add = x
              z = y.add
            }""");
    assertThat(Printer.print(graph))
        .isEqualTo(
            """
            graph g(x: f32[n, 2]) -> (y, z) {
              y.leaky_relu = leaky_relu(x)
              y.add.v2 = add(y.leaky_relu, 2)
              y = softmax(y.add.v2, axis=1)
              y.add = identity(x)
              z = identity(y.add)
            }
            """);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "_", "graph", "as", "true", "a`b\\", "two\nlines", "größe😀", "\u202e", "0"})
  void anyNameSurvives(String name) {
    Graph graph = new Graph(name);
    Node x = graph.add(name, Node.input(TensorType.of(ElementType.F32, 1)));
    graph.addOutput(graph.add(name + name + "y", Node.call(Unary.RELU, x)));
    Graph parsed = GraphParser.parse(Printer.print(graph));
    assertThat(parsed.name()).isEqualTo(name);
    assertThat(parsed.inputs().get(0).name()).isEqualTo(name);
    assertThat(parsed.outputs().get(0).name()).isEqualTo(name + name + "y");
  }

  @Test
  void everyFloatSurvives() {
    Random random = new Random(1);
    for (int round = 0; round < 50; round++) {
      float[] values = new float[64];
      for (int i = 0; i < values.length; i++) {
        values[i] = Float.intBitsToFloat(random.nextInt());
      }
      Graph graph = new Graph("g");
      graph.addOutput(graph.add("w", Node.constant(Tensor.of(values, 64))));
      assertThat(GraphParser.parse(Printer.print(graph)).outputs().get(0).load())
          .isEqualTo(Tensor.of(values, 64));
    }
  }

  @Test
  void largeParametersPrintAsReferencesThatLoad() throws IOException {
    Tensor weights = new RandomTensors(1).next(ElementType.F32, 5, 13);
    Graph graph = new Graph("g");
    graph.addOutput(graph.add("w", Node.constant(weights)));
    assertThat(Printer.print(graph))
        .contains("param w: f32[5, 13] = weights(\"g.weights\", offset=64)");

    Node parsed =
        GraphParser.parse(Files.writeString(folder.resolve("g.ir"), Printer.print(graph)))
            .outputs()
            .get(0);
    assertThatThrownBy(parsed::load).hasMessageContaining("g.weights: cannot be read");
    Files.copy(
        WeightLayout.of(graph, "g.weights", any -> true).open(), folder.resolve("g.weights"));
    assertThat(parsed.load()).isEqualTo(weights);
  }

  @Test
  void readsNpyFilesBesideTheGraph() throws IOException {
    Npy.write(folder.resolve("w.npy"), Tensor.of(new float[] {1, 2}, 2));
    Path file = folder.resolve("g.ir");
    Files.writeString(
        file,
        "graph g() -> (a, b) { param a: f32[2] = file(\"w.npy\") param b: f32[3] = file(\"w.npy\") }");
    Graph graph = GraphParser.parse(file);
    assertThat(graph.outputs().get(0).load().toFloatArray()).containsExactly(1, 2);
    assertThatThrownBy(graph.outputs().get(1)::load)
        .hasMessageEndingWith("w.npy: expected f32[3], but it holds f32[2]");
  }

  @ParameterizedTest
  @CsvSource({
    "UTF-8, false",
    "UTF-8, true",
    "UTF-16LE, true",
    "UTF-16BE, true",
    "UTF-32LE, true",
    "UTF-32BE, true"
  })
  void readsFilesAsEditorsSaveThem(String charset, boolean marked) throws IOException {
    String text =
        (marked ? "\uFEFF" : "") + "# café\r\ngraph g(é: f32[1]) -> (y) {\r\n\ty\u00A0= relu(é)\r}";
    Path file = Files.writeString(folder.resolve("g.ir"), text, Charset.forName(charset));
    assertThat(Printer.statement(GraphParser.parse(file).outputs().get(0)))
        .isEqualTo("y = relu(`é`)");
  }

  @Test
  void pointsAtATypeError() {
    String text =
        """
        graph block(x: f32[n, 32, 56, 56]) -> (c) {
          param w: f32[64, 64, 3, 3] = zeros
          c = conv(x, w, pads=[1, 1, 1, 1])
        }""";
    assertThatThrownBy(() -> GraphParser.parse(new SourceText("block.ir", text), folder))
        .hasMessage(
            """
            block.ir:3:7: conv expects 64 input channels, as w is f32[64, 64, 3, 3], but x is f32[n, 32, 56, 56]
              c = conv(x, w, pads=[1, 1, 1, 1])
                  ^""");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '§',
      quoteCharacter = '¬',
      textBlock =
          """
          y = relu(x                       § 3:1: expected
          y = rellu(x)                     § 2:5: unknown op rellu; did you mean relu?
          y = relu(z)                      § 2:10: z is not defined
          y = relu(y)                      § 2:10: y is used before it is defined
          y = relu(x) y = abs(x)           § 2:13: y is defined twice
          y = relu(x, x)                   § 2:5: relu takes 1 operand, but is given 2
          y = relu(x, alpha=1)             § 2:13: relu has no attribute alpha
          y = clip(x, min=0, min=1)        § 2:20: min is given twice
          y = clip(x, min=[1])             § 2:13: min must be a number, but is [1]
          y = softmax(x)                   § 2:5: softmax needs the attribute axis
          y = softmax(x, axis=2)           § 2:5: softmax is given axis 2, but its operand has rank 2
          y = reshape(x, shape=[m, 3])     § 2:5: the symbol m is not the size of any input's axis
          y = reshape(x, shape=[n / 0])    § 2:23: the size n is divided by zero
          y = relu(x) |> add(x)            § 2:16: mark the place of the value so far
          y = relu(x) |> softmax(axis=1)   § 2:16: softmax cannot be a post-op
          y = relu(x) @gpu                 § 2:13: a device is @host, @cuda:N or @disk
          y = relu(`x)                     § 2:10: this ` is not closed
          y = add(x, 1e99)                 § 2:12: 1e99 is too large for f32
          z = x                            § 1:27: y is not defined
          param y: f32[2] = [1, 2, 3]      § 2:19: f32[2] needs a list of 2 here, but has a list of 3
          param y: u8[1] = [256]           § 2:19: 256 is no element of type u8
          param y: f24[1] = zeros          § 2:10: unknown element type f24
          param y: f32[n] = zeros          § 2:10: a parameter's sizes must be numbers
          param y: f32[99999, 99999] = ones § 2:10: f32[99999, 99999] has more than
          init { y = relu(x) }             § 2:12: y is computed once, in init, but x is not known then
          """)
  void givesPlaceAndCause(String body, String message) {
    assertThatThrownBy(() -> GraphParser.parse("graph g(x: f32[n, 3]) -> (y) {\n" + body + "\n}"))
        .isInstanceOf(IngotException.class)
        .hasMessageStartingWith("<text>:" + message);
  }

  @Test
  void refusesNestingThatWouldOverflowTheStack() {
    String text =
        "graph g(x: f32[1]) -> (y) { y = " + "relu(".repeat(9999) + "x" + ")".repeat(9999) + "}";
    assertThatThrownBy(() -> GraphParser.parse(text))
        .hasMessageContaining("brackets nest more than 100 deep");
  }
}
