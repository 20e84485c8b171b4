package dev.ingot.compiler.onnx;

import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I64;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What symbols mean in an imported model: those that broadcast, decide a rank, or come from data.
 */
class SymbolicSizesTest {
  @TempDir Path folder;

  private final RandomTensors random = new RandomTensors(1);

  private Path save(OnnxBuilder model) {
    return model.output("y").save(folder.resolve("model.onnx"));
  }

  private Map<String, Tensor> pair(long n, long m) {
    return Map.of("a", random.next(F32, n, 3, 3), "b", random.next(F32, m, 3, 3));
  }

  private static OnnxBuilder pairModel() {
    return new OnnxBuilder(17).input("a", F32, "n", 3, 3).input("b", F32, "m", 3, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Sub", "Max", "MatMul"})
  void broadcastsASymbolThatIsOneInACall(String op) {
    Graph graph =
        Agreement.check(save(pairModel().node(op, "a b", "y")), pair(1, 4), pair(4, 1), pair(2, 2));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[broadcast(m, n), 3, 3]");
    assertThat(Evaluator.run(graph, pair(1, 0)).get("y").shape()).containsExactly(0, 3, 3);
    assertThatThrownBy(() -> Evaluator.run(graph, pair(2, 3)))
        .hasMessageContaining("n to be 1 or broadcast(m, n)");
  }

  /** Adds {@code table[past:past + s, :past + s]} to the scores, as GPT-2 applies its mask. */
  private OnnxBuilder slicedTable() {
    return new OnnxBuilder(17)
        .input("scores", F32, "s", "past")
        .input("more", F32, "s", "s")
        .initializer("table", random.next(F32, 6, 6))
        .integers("zero", 0)
        .integers("one", 1)
        .node("Concat", "scores more", "all", "axis", 1)
        .node("Shape", "scores", "start", "start", 1)
        .node("Shape", "all", "end", "start", 1)
        .node("Slice", "table start end zero", "rows");
  }

  private Map<String, Tensor> scores(long tokens, long past) {
    return Map.of(
        "scores", random.next(F32, tokens, past), "more", random.next(F32, tokens, tokens));
  }

  @Test
  void clampsNoSliceThatALaterOpShowsToFit() {
    OnnxBuilder model =
        slicedTable().node("Slice", "rows zero end one", "part").node("Add", "all part", "y");

    Graph graph = Agreement.check(save(model), scores(2, 3), scores(1, 5), scores(6, 0));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[s, past + s]");
    assertThatThrownBy(() -> Evaluator.run(graph, scores(2, 5)))
        .hasMessageContaining("to lie within axis");
  }

  @Test
  void clampsASliceThatOnlyABranchNeedsToFit() {
    OnnxBuilder masked =
        new OnnxBuilder(17)
            .node("Slice", "rows zero end one", "part")
            .node("Add", "all part", "a")
            .output("a");
    OnnxBuilder plain = new OnnxBuilder(17).node("Relu", "rows", "b").output("b");
    OnnxBuilder model =
        slicedTable()
            .input("c", BOOL)
            .node("If", "c", "y", "then_branch", masked, "else_branch", plain);
    Map<String, Tensor> inputs = new HashMap<>(scores(4, 4));
    inputs.put("c", Tensor.of(new boolean[] {false}));

    Agreement.check(save(model), inputs);
  }

  @Test
  void clampsASliceThatMayPassTheEnd() {
    Agreement.check(save(slicedTable().node("Relu", "rows", "y")), scores(2, 3), scores(4, 4));
  }

  @Test
  void broadcastsASymbolAgainstANumber() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("x", F32, "n")
            .initializer("w", random.next(F32, 4))
            .node("Add", "x w", "y");

    Agreement.check(
        save(model), Map.of("x", random.next(F32, 1)), Map.of("x", random.next(F32, 4)));
  }

  @Test
  void expandsNoOperandThatALaterOpShowsToBeTheLarger() {
    OnnxBuilder model =
        pairModel().node("Add", "a b", "sum").node("Concat", "sum a", "y", "axis", 1);

    Graph graph = Agreement.check(save(model), pair(4, 1), pair(2, 2));

    assertThat(graph.node("sum").orElseThrow().operand(0).name()).isEqualTo("a");
  }

  @Test
  void squeezesWithoutAxesInTheGeneralCase() {
    Path file = save(new OnnxBuilder(17).input("x", F32, "n", 1, 3).node("Squeeze", "x", "y"));

    Graph graph =
        Agreement.check(
            file, Map.of("x", random.next(F32, 2, 1, 3)), Map.of("x", random.next(F32, 0, 1, 3)));

    assertThatThrownBy(() -> Evaluator.run(graph, Map.of("x", random.next(F32, 1, 1, 3))))
        .hasMessageContainingAll("n not to be 1", "--dim n=1");
  }

  @Test
  void squeezesASymbolWhereTheModelFitsNoOtherCase() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("x", F32, 2, 3, "n")
            .node("Squeeze", "x", "s")
            .node("Gemm", "s s", "y", "transB", 1);

    Graph graph = Agreement.check(save(model), Map.of("x", random.next(F32, 2, 3, 1)));

    assertThatThrownBy(() -> Evaluator.run(graph, Map.of("x", random.next(F32, 2, 3, 2))))
        .hasMessageContaining("n to be 1");
  }

  /** As PyTorch exports {@code x.squeeze(1)}. */
  private static OnnxBuilder squeezeIfOne() {
    return new OnnxBuilder(17)
        .input("x", F32, 2, "n")
        .integers("one", 1)
        .node("Shape", "x", "size", "start", 1)
        .node("Equal", "size one", "isOne")
        .node(
            "If",
            "isOne",
            "s",
            "then_branch",
            new OnnxBuilder(17).node("Squeeze", "x one", "less").output("less"),
            "else_branch",
            new OnnxBuilder(17).node("Identity", "x", "same").output("same"));
  }

  @Test
  void takesTheGeneralOfTwoBranchesThatDifferInRank() {
    Path file = save(squeezeIfOne().node("Relu", "s", "y"));

    Graph graph = Agreement.check(file, Map.of("x", random.next(F32, 2, 3)));

    assertThatThrownBy(() -> Evaluator.run(graph, Map.of("x", random.next(F32, 2, 1))))
        .hasMessageContainingAll("node \"/s\"", "n not to be 1");
  }

  @Test
  void takesTheSqueezingBranchWhereTheModelFitsNoOther() {
    Path file = save(squeezeIfOne().node("Transpose", "s", "y", "perm", List.of(0)));

    Agreement.check(file, Map.of("x", random.next(F32, 2, 1)));
  }

  @Test
  void countsAMaskAgainOutsideTheBranchThatCountedIt() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("mask", BOOL, 9)
            .input("c", BOOL)
            .node(
                "If",
                "c",
                "chosen",
                "then_branch",
                new OnnxBuilder(17).node("NonZero", "mask", "a").output("a"),
                "else_branch",
                new OnnxBuilder(17)
                    .node("NonZero", "mask", "b")
                    .node("Neg", "b", "minus")
                    .output("minus"))
            .node("NonZero", "mask", "again")
            .node("Mul", "chosen again", "y");
    Path file = save(model);
    Map<String, Tensor> feed = Map.of("mask", random.next(BOOL, 9), "c", Tensor.zeros(BOOL));

    assertThat(Evaluator.run(Agreement.load(file), feed)).isEqualTo(OrtOracle.run(file, feed));
  }

  @Test
  void slicesByInputsAsOnnxRuntimeDoes() {
    OnnxBuilder model = new OnnxBuilder(17).input("x", F32, "n").integers("axis", 0);
    List<String> arguments = List.of("start", "end", "step");
    arguments.forEach(name -> model.input(name, I64, 1));
    Path file = save(model.node("Slice", "x start end axis step", "y"));
    Graph graph = Agreement.load(file);
    long[][] slices = {
      {1, 4, 1},
      {-3, Long.MAX_VALUE, 2},
      {4, 1, 1},
      {-1, Long.MIN_VALUE, -1},
      {9, 0, -2},
      {-9, -9, -1}
    };

    for (long[] slice : slices) {
      for (int length : new int[] {0, 6}) {
        Map<String, Tensor> feed = new HashMap<>(Map.of("x", random.next(F32, length)));
        IntStream.range(0, 3)
            .forEach(i -> feed.put(arguments.get(i), Tensor.of(new long[] {slice[i]}, 1)));
        Agreement.check(graph, feed, OrtOracle.run(file, feed));
      }
    }
    assertThat(graph.definedSymbols()).as("a start is no symbol").hasSize(1);
  }

  @Test
  void keepsTheKnownEntriesOfAShapeThatPyTorchExpandsTo() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("x", F32, 1, 4)
            .input("rows", I64, 1)
            .integers("keep", -1)
            .integers("one", 1)
            .node("Concat", "rows keep", "wish", "axis", 0)
            .node("Equal", "wish keep", "kept")
            .node("Where", "kept one wish", "shape")
            .node("Expand", "x shape", "y");
    Tensor x = random.next(F32, 1, 4);

    Graph graph =
        Agreement.check(save(model), Map.of("x", x, "rows", Tensor.of(new long[] {3}, 1)));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[k1, 4]");
    assertThatThrownBy(
            () -> Evaluator.run(graph, Map.of("x", x, "rows", Tensor.of(new long[] {-2}, 1))))
        .hasMessageContainingAll("node \"/y\"", "the call computes -2");
  }

  @Test
  void givesOneSizeToAllThatAMaskSelects() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("x", F32, "k1")
            .input("mask", BOOL, "k1")
            .node("Compress", "x mask", "a", "axis", 0)
            .node("Compress", "x mask", "b", "axis", 0)
            .node("Mul", "a b", "y");

    assertThat(Agreement.load(save(model)).outputs().get(0).type()).hasToString("f32[k2]");
  }

  @Test
  void suggestsNoOptionForASizeThatDependsOnData() {
    OnnxBuilder model =
        new OnnxBuilder(17)
            .input("x", F32, 4)
            .node("NonZero", "x", "found")
            .node("SplitToSequence", "found", "parts", "axis", 1)
            .node("SequenceLength", "parts", "y");

    assertThatThrownBy(() -> Agreement.load(save(model)))
        .hasMessageContaining("that size depends on data")
        .hasMessageNotContaining("--dim");
  }
}
