package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.compiler.onnx.importer.Imported;
import dev.ingot.ir.graph.Bindings;
import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ControlFlowTest {
  @TempDir Path folder;

  private static OnnxBuilder model() {
    return new OnnxBuilder(17)
        .input("x", ElementType.F32, "n", 5)
        .initializer("two", Tensor.of(new long[] {2}))
        .initializer("last", Tensor.of(new long[] {-1}))
        .initializer("yes", Tensor.of(new boolean[] {true}));
  }

  /** Starts a loop's body that carries {@code total}, a vector of {@code element}. */
  private static OnnxBuilder body(ElementType element) {
    return new OnnxBuilder(17)
        .input("i", ElementType.I64)
        .input("c", ElementType.BOOL)
        .input("total", element, "length");
  }

  private Path save(OnnxBuilder model) {
    return model.save(folder.resolve("model.onnx"));
  }

  private Graph check(OnnxBuilder model) {
    RandomTensors random = new RandomTensors(1);
    return Agreement.check(
        save(model),
        Map.of("x", random.next(ElementType.F32, 1, 5)),
        Map.of("x", random.next(ElementType.F32, 4, 5)));
  }

  @Test
  void leavesOutABranchThatCannotRunAtTheseSizes() {
    OnnxBuilder pairs =
        new OnnxBuilder(17).integers("two", 2).node("Reshape", "x two", "a").output("a");
    OnnxBuilder negated = new OnnxBuilder(17).node("Neg", "x", "b").output("b");
    Path file =
        new OnnxBuilder(17)
            .input("x", ElementType.F32, 3)
            .input("c", ElementType.BOOL)
            .node("If", "c", "y", "then_branch", pairs, "else_branch", negated)
            .output("y")
            .save(folder.resolve("model.onnx"));
    Tensor x = Tensor.of(new float[] {1, 2, 3}, 3);

    Imported imported = OnnxModel.read(file).toGraph(Bindings.NONE);

    assertThat(imported.notices()).singleElement().asString().contains("then_branch is refused");
    assertThat(
            Evaluator.run(imported.graph(), Map.of("x", x, "c", Tensor.of(new boolean[] {false})))
                .get("y")
                .toFloatArray())
        .containsExactly(-1, -2, -3);
    assertThatThrownBy(
            () ->
                Evaluator.run(
                    imported.graph(), Map.of("x", x, "c", Tensor.of(new boolean[] {true}))))
        .hasMessageContaining("fit no other case");
  }

  @Test
  void takesTheBranchThatAFixedSizeChooses() {
    Graph graph =
        check(
            model()
                .node("Shape", "x", "shape")
                .node("Gather", "shape last", "width")
                .node("Equal", "width two", "narrow")
                .node(
                    "If",
                    "narrow",
                    "y",
                    "then_branch",
                    new OnnxBuilder(17).node("Neg", "x", "a").output("a"),
                    "else_branch",
                    new OnnxBuilder(17).node("Relu", "x", "b").output("b"))
                .output("y"));

    assertThat(Agreement.work(graph)).containsExactly("relu");
  }

  @Test
  void unrollsALoopOverSizes() {
    OnnxBuilder body =
        body(ElementType.I64)
            .node("Less", "i two", "more")
            .node("Add", "total shape", "next")
            .node("Mul", "total i", "row")
            .output("more", "next", "row");

    Graph graph =
        check(
            model()
                .node("Shape", "x", "shape")
                .node("Loop", "_ yes shape", "y rows", "body", body)
                .output("y", "rows"));

    assertThat(graph.work()).isEmpty();
  }

  @Test
  void leavesLoopsOverConstantsToTheCallIfTheyAreTooLargeToUnroll() {
    OnnxBuilder inner = body(ElementType.I64).node("Add", "total i", "sum").output("c", "sum");
    OnnxBuilder outer =
        body(ElementType.I64)
            .node("Loop", "rounds yes total", "next", "body", inner)
            .output("c", "next");
    Path file =
        save(
            new OnnxBuilder(17)
                .initializer("rounds", Tensor.of(new long[] {170}))
                .initializer("yes", Tensor.of(new boolean[] {true}))
                .integers("zero", 0)
                .node("Loop", "rounds yes zero", "y", "body", outer)
                .output("y"));

    Graph graph = OnnxModel.read(file).toGraph(Bindings.NONE).graph();

    assertThat(Evaluator.run(graph, Map.of()).get("y").toLongArray())
        .containsExactly(170 * (170 * 169 / 2));
  }

  @Test
  void branchesOnDataToDifferentSizes() {
    Graph graph =
        check(
            model()
                .initializer("limit", Tensor.scalar(4))
                .node("Abs", "x", "magnitude")
                .node("ReduceSum", "magnitude", "sum", "keepdims", 0)
                .node("Greater", "sum limit", "large")
                .node(
                    "If",
                    "large",
                    "chosen",
                    "then_branch",
                    new OnnxBuilder(17).node("Concat", "x x", "a", "axis", 0).output("a"),
                    "else_branch",
                    new OnnxBuilder(17).node("Identity", "x", "b").output("b"))
                .node("Shape", "chosen", "shape")
                .node("Relu", "chosen", "y")
                .output("y", "shape"));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[m1, 5]");
  }

  @Test
  void loopsOverDataWithAValueThatGrows() {
    OnnxBuilder body =
        body(ElementType.F32)
            .node("Gather", "x i", "row")
            .node("Concat", "total row", "next", "axis", 0)
            .node("Less", "i two", "more")
            .output("more", "next", "row");
    check(
        model()
            .initializer("none", Tensor.zeros(ElementType.F32, 0))
            .node("Shape", "x", "rows", "end", 1)
            .node("Loop", "rows yes none", "y stacked", "body", body)
            .output("y", "stacked"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"nine _ all", "_ _ all", "nine _ index"})
  void obeysTheBodysConditionWithoutAFirstOne(String inputs) {
    OnnxBuilder body =
        body(ElementType.I64)
            .node("Less", "i two", "more")
            .node("Add", "total total", "next")
            .node("Neg", "total", "row")
            .output("more", "next", "row");
    check(
        model()
            .initializer("nine", Tensor.of(new long[] {9}))
            .integers("all", -1)
            .node("Reshape", "x all", "flat")
            .node("ArgMax", "flat", "index")
            .node("Loop", inputs, "y rows", "body", body)
            .output("y", "rows"));
  }

  @Test
  void takesACountFromData() {
    OnnxBuilder body = body(ElementType.F32).node("Add", "total total", "next").output("c", "next");
    check(
        model()
            .initializer("one", Tensor.of(new float[] {1}, 1))
            .integers("all", -1)
            .node("Reshape", "x all", "flat")
            .node("ArgMax", "flat", "count", "keepdims", 0)
            .node("Loop", "count yes one", "y", "body", body)
            .output("y"));
  }

  @Test
  void stacksASequenceThatALoopAppendsTo() {
    OnnxBuilder body =
        new OnnxBuilder(17)
            .input("i", ElementType.I64)
            .input("c", ElementType.BOOL)
            .untypedInput("list")
            .node("Gather", "x i", "row")
            .node("SequenceInsert", "list row", "longer")
            .output("c", "longer");
    check(
        model()
            .node("Shape", "x", "rows", "end", 1)
            .node("SequenceEmpty", "", "none")
            .node("Loop", "rows yes none", "all", "body", body)
            .node("ConcatFromSequence", "all", "stacked", "axis", 1, "new_axis", 1)
            .node("ConcatFromSequence", "all", "joined", "axis", 0)
            .node("SequenceAt", "all last", "final")
            .node("SequenceLength", "all", "length")
            .output("stacked", "joined", "final", "length"));
  }

  @Test
  void scansAlongAnyAxisInEitherDirection() {
    OnnxBuilder body =
        new OnnxBuilder(17)
            .input("total", ElementType.F32, "n")
            .input("forward", ElementType.F32, "n")
            .input("backward", ElementType.F32, "n")
            .node("Mul", "total forward", "scaled")
            .node("Add", "scaled backward", "next")
            .output("next", "scaled");
    check(
        model()
            .integers("columns", 1)
            .node("ReduceSum", "x columns", "start", "keepdims", 0)
            .node(
                "Scan",
                "start x x",
                "y rows",
                "body",
                body,
                "num_scan_inputs",
                2,
                "scan_input_axes",
                List.of(1, -1),
                "scan_input_directions",
                List.of(0, 1),
                "scan_output_axes",
                List.of(1),
                "scan_output_directions",
                List.of(1))
            .output("y", "rows"));
  }

  @Test
  void leavesALoopThatNeverEndsToTheCall() {
    OnnxBuilder body = body(ElementType.I64).output("c", "total");

    Graph graph =
        Agreement.load(save(model().node("Loop", "_ yes two", "y", "body", body).output("y")));

    assertThat(graph.hasSubgraphs()).isTrue();
  }

  @Test
  void resolvesSequencesOfKnownLength() {
    check(
        model()
            .node("SplitToSequence", "x two", "parts", "axis", 1)
            .node("SequenceAt", "parts last", "rest")
            .node("SequenceInsert", "parts x last", "longer")
            .node("SequenceLength", "longer", "length")
            .node("ConcatFromSequence", "longer", "joined", "axis", -1)
            .node("SplitToSequence", "x", "columns", "axis", 1, "keepdims", 0)
            .node("ConcatFromSequence", "columns", "stacked", "axis", 0, "new_axis", 1)
            .node("SequenceEmpty", "", "none")
            .node("SequenceInsert", "none rest", "one")
            .node("SequenceAt", "one last", "only")
            .node("SequenceConstruct", "only x", "pair")
            .node("ConcatFromSequence", "pair", "wider", "axis", 1)
            .output("rest", "length", "joined", "stacked", "wider"));
  }

  @Test
  void refusesASequenceOfSymbolicLengthOrAsAnOutput() {
    assertThatThrownBy(
            () -> Agreement.load(save(model().node("SplitToSequence", "x", "y").output("y"))))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("--dim n=N");
    assertThatThrownBy(
            () -> Agreement.load(save(model().node("SequenceConstruct", "x", "y").output("y"))))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContaining("output \"y\": a sequence");
  }
}
