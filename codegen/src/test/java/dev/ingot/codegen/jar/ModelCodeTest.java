package dev.ingot.codegen.jar;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.codegen.source.ModelName;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.graph.Origin;
import dev.ingot.ir.graph.Site;
import dev.ingot.ir.graph.Source;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.stream.LongStream;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ModelCodeTest {
  private static final Graph LAYER =
      GraphParser.parse(
          """
          graph layer(x: f32[n, 2]) -> (h, `/head/y:0`) {
            param w: f32[2, 2] = [[1, -2], [3, 4]]
            param b: f32[2] = [0.5, -1]

            h = linear(x, w, b) |> mul(_, 2)
            `/head/y:0` = relu(h)
          }""");

  private static final List<String> HOSTILE_NAMES =
      List.of(
          "*/ class X {} /*",
          "\\u000a throw null;",
          "\n",
          "\"",
          "\\",
          "$L $",
          "class",
          "k",
          "dev",
          "java",
          "call",
          "outputs",
          "Value",
          "hashCode",
          "a.b",
          "a_b",
          "aB",
          "",
          "_",
          "9",
          "{@code <script>}",
          "größe",
          "😀",
          "\u202e\u0000",
          "x".repeat(3000));

  @TempDir Path folder;

  @Test
  void generatesATypedRunWithARecordOfOutputs() throws ReflectiveOperationException {
    ModelCode code = compile(LAYER, ModelName.forGraph("my-layer"));
    assertThat(code.source())
        .contains(
            "// linear h\n    Value h = k.call(Matmul.LINEAR, x, w, b)\n        .then(Binary.MUL, k.scalar(2f))\n        .as(\"h\", ElementType.F32, k.shape(n, 2));");
    try (Model model = code.load(LoadOptions.defaults())) {
      assertThat(model.getClass().getName()).isEqualTo("models.MyLayer");
      Object outputs =
          model
              .getClass()
              .getMethod("run", Tensor.class)
              .invoke(model, Tensor.of(new float[] {1, 2}, 1, 2));
      RecordComponent[] components = outputs.getClass().getRecordComponents();
      assertThat(components).extracting(RecordComponent::getName).containsExactly("h", "headY0");
      assertThat(components[1].getAccessor().invoke(outputs))
          .isEqualTo(Tensor.of(new float[] {0, 20}, 1, 2));
    }
  }

  @Test
  void generatesATypedRunIntoTheCallersTensors() throws ReflectiveOperationException {
    Tensor x = Tensor.of(new float[] {1, 2}, 1, 2);
    Tensor h = Tensor.zeros(ElementType.F32, 1, 2);
    Tensor y = Tensor.zeros(ElementType.F32, 1, 2);
    try (Model model = compile(LAYER, new ModelName("Net")).load(LoadOptions.defaults())) {
      Class<?> outputs = model.getClass().getClassLoader().loadClass("Net$Outputs");
      model
          .getClass()
          .getMethod("run", Tensor.class, outputs)
          .invoke(model, x, outputs.getConstructors()[0].newInstance(h, y));
    }
    assertThat(h.toFloatArray()).containsExactly(-5, 20);
    assertThat(y.toFloatArray()).containsExactly(0, 20);

    Graph single = GraphParser.parse("graph g(a_b: f32[n, 2]) -> (aB) { aB = neg(a_b) }");
    try (Model model = compile(single, new ModelName("Net")).load(LoadOptions.defaults())) {
      model.getClass().getMethod("run", Tensor.class, Tensor.class).invoke(model, x, y);
    }
    assertThat(y.toFloatArray()).containsExactly(-1, -2);
  }

  @Test
  void concatenatesMoreOperandsThanOneMethodCanFetch() {
    int count = 4000;
    StringBuilder text = new StringBuilder("graph g(x: f32[1]) -> (y) {\n");
    StringJoiner parts = new StringJoiner(", ", "y = concat(", ", axis=0) |> add(_, x) }");
    for (int i = 0; i < count; i++) {
      text.append("param w%d: f32[1] = [%d]\n".formatted(i, i));
      parts.add("w" + i);
    }
    Graph graph = GraphParser.parse(text.toString() + parts);
    try (Model model = compile(graph, new ModelName("Net")).load(LoadOptions.defaults())) {
      assertThat(model.run(Map.of("x", Tensor.of(new float[] {1}, 1))).get("y").toLongArray())
          .isEqualTo(LongStream.rangeClosed(1, count).toArray());
    }
  }

  @Test
  void writesAReproducibleJarWithAlignedWeightsAndItsGraph() throws IOException {
    Path first = folder.resolve("a b/first.jar");
    Path second = folder.resolve("second.jar");
    compile(LAYER, new ModelName("a.b.Net")).writeJar(first, Map.of());
    compile(LAYER.copy(), new ModelName("a.b.Net")).writeJar(second, Map.of());
    assertThat(first).hasSameBinaryContentAs(second);
    assertThat(Files.readString(first, StandardCharsets.ISO_8859_1).indexOf("INGOTWTS") % 64)
        .isZero();

    // A reader of streams goes by the CRC before an entry, and checks it at the entry's end.
    try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(first))) {
      while (zip.getNextEntry() != null) {
        assertThat(zip.readAllBytes()).isNotEmpty();
      }
    }

    ModelJar jar = ModelJar.open(first);
    assertThat(Printer.print(jar.graph())).isEqualTo(Printer.print(LAYER));
    try (Model model = jar.load(LoadOptions.defaults())) {
      assertThat(
              model.run(Map.of("x", Tensor.of(new float[] {1, 2}, 1, 2))).get("h").toFloatArray())
          .containsExactly(-5, 20);
    }
  }

  @Test
  void keepsAnEarlierJarWhenAWeightCannotBeRead() throws IOException {
    Path jar = Files.writeString(folder.resolve("net.jar"), "earlier");
    Graph graph = GraphParser.parse("graph g() -> (w) { param w: f32[2] = file(\"missing.npy\") }");
    assertThatThrownBy(() -> compile(graph, new ModelName("Net")).writeJar(jar, Map.of()))
        .hasMessageStartingWith("missing.npy: cannot be read");
    assertThat(folder.toFile().list()).containsExactly("net.jar");
    assertThat(jar).hasContent("earlier");
    assertThatThrownBy(() -> ModelJar.open(jar))
        .isInstanceOf(IngotException.class)
        .hasMessageStartingWith(jar + ": ");
  }

  /** Each name is an input, a symbol, a source and, with a mark after it, an output. */
  @Test
  void namesStayText() {
    Graph graph = new Graph(String.join("", HOSTILE_NAMES));
    Map<String, Tensor> inputs = new HashMap<>();
    for (String name : HOSTILE_NAMES) {
      Dim size = Dim.symbol(name.substring(0, Math.min(name.length(), 100)));
      Node input = graph.add(name, Node.input(new TensorType(ElementType.F32, List.of(size))));
      Node sum = Node.call(Binary.ADD, input, graph.inputs().get(0));
      graph.addOutput(
          graph.add(
              name + "'", name, sum, Site.DEFAULT, Origin.of(new Source(name, name, name, name))));
      inputs.put(name, Tensor.of(new float[] {inputs.size()}, 1));
    }
    Path jar = folder.resolve("hostile.jar");
    compile(graph, ModelName.forGraph(graph.name())).writeJar(jar, Map.of());
    assertThat(ModelJar.open(jar).graph().inputs()).map(Node::name).isEqualTo(HOSTILE_NAMES);
    try (Model model = ModelJar.open(jar).load(LoadOptions.defaults())) {
      Map<String, Tensor> outputs = model.run(inputs);
      inputs.forEach((name, tensor) -> assertThat(outputs).containsEntry(name + "'", tensor));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Model",
        "a.Tensor",
        "a.Outputs",
        "a.Call",
        "a.List",
        "a.Math",
        "a.Override",
        "a.Value",
        "a.Unary",
        "a.x",
        "größe.Größe"
      })
  void aClassMayBeNamedLikeThoseItUses(String name) {
    Graph graph =
        GraphParser.parse(
            "graph g(x: f32[n]) -> (y, z) { y = relu(x) z = slice(x, axis=0, size=n / 2) }");
    try (Model model = compile(graph, new ModelName(name)).load(LoadOptions.defaults())) {
      assertThat(model.run(Map.of("x", Tensor.of(new float[] {-1, 2}, 2))).get("y").toFloatArray())
          .containsExactly(0, 2);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "a..B", "a.class", "a.record", "9x", "a.B {} class C", "java.lang.Net"})
  void refusesWhatIsNoClassName(String name) {
    assertThatThrownBy(() -> new ModelName(name))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("cannot name a class");
  }

  private static ModelCode compile(Graph graph, ModelName name) {
    return new ModelCode(graph, graph, List.of(), name, Optional.empty(), Optional.empty());
  }
}
