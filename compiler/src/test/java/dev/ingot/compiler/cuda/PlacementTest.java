package dev.ingot.compiler.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.codegen.cuda.GpuKernels;
import dev.ingot.codegen.cuda.Nvcc;
import dev.ingot.compiler.CompileOptions;
import dev.ingot.compiler.Ingot;
import dev.ingot.compiler.inspect.Inspection;
import dev.ingot.ir.Stage;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.text.GraphParser;
import dev.ingot.ir.text.Printer;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Precision;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the place stage refuses and keeps. The golden files in {@code place} pin what it makes. */
class PlacementTest {
  private static final Graph MIXED = new KernelCase("mixed", Precision.F32).graph();

  @Test
  void changesNothingForTheCpu() {
    Inspection inspection = Ingot.compile(MIXED, CompileOptions.defaults()).inspection();
    assertThat(inspection.graph(Stage.PLACED)).isSameAs(inspection.graph(Stage.FUSED));
  }

  @Test
  void aGraphWithoutAnyOneOfItsSyncsIsRejected() {
    Graph placed = placed(MIXED);
    List<Node> syncs = syncs(placed);
    assertThat(syncs).hasSizeGreaterThan(5);
    for (Node sync : syncs) {
      Graph broken =
          placed.rebuild(
              (node, operands) ->
                  node == sync
                      ? Node.call(Movement.IDENTITY, operands.get(0))
                      : node.withOperands(operands));
      assertThatThrownBy(() -> GraphParser.parse(Printer.print(broken)))
          .isInstanceOf(IngotException.class)
          .hasMessageContaining("a sync must bring it");
    }
  }

  @Test
  void aPlacedGraphIsPlacedAlikeAgain() {
    Graph once = placed(MIXED);
    Graph twice = placed(GraphParser.parse(Printer.print(once)));
    assertThat(syncs(twice)).hasSameSizeAs(syncs(once));
    Map<String, Tensor> inputs = KernelCase.inputs(MIXED, 2);
    assertThat(Evaluator.run(twice, inputs)).isEqualTo(Evaluator.run(once, inputs));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y = cum_sum(x, axis=0) @cuda:0        | cuda | f32  | pinned to cuda:0, but cum_sum has no GPU kernel",
        "y = relu(x) @cuda:1                   | cuda | f32  | but the model runs on the host and cuda:0",
        "y = relu(x) @cuda:1                   | cpu  | f32  | needs --target cuda:1",
        "y = sync(x) @cuda:0                   | cuda | f32  | the output y is on cuda:0",
        "y = relu(x)                           | cpu  | tf32 | the precision tf32 needs --target cuda",
        "y = relu(x)                           | cuda | bf16 | the precision bf16 needs --target cpu"
      })
  void refusesWhatCannotHold(String body, String target, String precision, String message) {
    CompileOptions options =
        CompileOptions.defaults()
            .withTarget(target)
            .withPrecision(Precision.named(precision).orElseThrow());
    assertThatThrownBy(
            () ->
                Ingot.compile(
                        GraphParser.parse("graph g(x: f32[4]) -> (y) {" + body + "}"), options)
                    .source())
        .isInstanceOf(IngotException.class)
        .hasMessageContaining(message);
  }

  @Test
  void likeNodesShareAKernelInWhichNoNameAppears() {
    Graph graph =
        GraphParser.parse(
            "graph g(`*/ secret`: f32[8, 8]) -> (y) { y = softmax(softmax(`*/ secret`, axis=1), axis=1) }");
    String source = Ingot.compile(graph, KernelCase.ON_GPU).cudaSource().orElseThrow();
    assertThat(source).containsOnlyOnce("\nKERNEL(").doesNotContain("secret");
    assertThat(source).as("the PTX ends with it, and a driver refuses all but ASCII").isASCII();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "y = where(and(less(x, z), not(equal(x, 0))), exp(x), mul(x, z)) | 1",
        "y = add(mul(x, z), mul(sin(x), cos(z)))                         | 1",
        "y = add(softmax(x, axis=0), where(less(x, z), x, 0))            | 1",
        "y = where(less(x, z), x, exp(row))                              | 2",
        "y = softmax(where(less(x, z), x, 0), axis=0)                    | 2",
        "y = less(div(ints, ints), ints)                                 | 2"
      })
  void aPointwiseExpressionIsOneKernelUnlessAPartIsReadAgainOrCanFail(String body, int kernels) {
    String head = "graph g(x: f32[4, 8], z: f32[4, 8], row: f32[8], ints: i64[3]) -> (y) {";
    assertThat(
            Ingot.compile(GraphParser.parse(head + body + "}"), KernelCase.ON_GPU).source().lines())
        .filteredOn(line -> line.contains("k.launch("))
        .hasSize(kernels);
  }

  @Test
  void aLongExpressionIsCutIntoKernelsThatHaveRoomForTheirOperands() {
    StringBuilder text = new StringBuilder("graph g(v0: f32[8], c: bool[8]) -> (v300) {\n");
    for (int i = 1; i <= 300; i++) {
      text.append("param p%d: f32[8] = glorot(seed=%1$d)\n".formatted(i));
      text.append("v%d = where(c, v%d, p%1$d)\n".formatted(i, i - 1));
    }
    Graph graph = GraphParser.parse(text + "}");
    assertThat(Ingot.compile(graph, KernelCase.ON_GPU).cudaSource().orElseThrow())
        .contains("in20;")
        .doesNotContain("in" + GpuKernels.MAX_OPERANDS + ";");
  }

  @Test
  void everyPointwiseOpHasItsSpelling() {
    String source = Ingot.compile(MIXED, KernelCase.ON_GPU).cudaSource().orElseThrow();
    assertThat(
            Stream.<Op>concat(Stream.of(Unary.values()), Stream.of(Binary.values()))
                .map(Op::mnemonic))
        .filteredOn(
            name ->
                !Pattern.compile("INLINE \\w+ " + name + "\\((f32|T) \\w+[,)]")
                    .matcher(source)
                    .find())
        .as("those that are C++ operators")
        .containsExactlyInAnyOrder("not", "and", "or", "xor");
  }

  @Test
  void aMissingNvccSaysWhatToSet() {
    assertThatThrownBy(() -> Nvcc.find(Map.of("INGOT_NVCC", "no-such-nvcc")))
        .isInstanceOf(IngotException.class)
        .hasMessageContaining("set it to the path of nvcc");
  }

  private static Graph placed(Graph graph) {
    return Ingot.compile(graph, KernelCase.ON_GPU).inspection().graph();
  }

  private static List<Node> syncs(Graph graph) {
    return graph.nodes().stream().filter(node -> node.is(Placement.SYNC)).toList();
  }
}
