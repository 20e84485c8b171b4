package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ingot.ir.graph.Graph;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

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
  void listsALoopOverDataAsMissing() {
    OnnxBuilder body = body(ElementType.F32).node("Add", "total x", "next").output("c", "next");
    Path file =
        save(
            model()
                .initializer("zero", Tensor.zeros(ElementType.F32, 5))
                .node("Loop", "two yes zero", "sum", "body", body)
                .node("NonZero", "sum", "y")
                .output("y"));

    assertThatThrownBy(() -> OnnxModel.read(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageEndingWith("Loop (node \"/sum\"), NonZero (node \"/y\")");
  }

  @Test
  void givesUpOnALoopThatNeverEnds() {
    Path file =
        save(
            model()
                .node("Loop", "_ _ two", "y", "body", body(ElementType.I64).output("c", "total"))
                .output("y"));

    assertThatThrownBy(() -> Agreement.load(file))
        .isInstanceOf(UnsupportedException.class)
        .hasMessageContainingAll("node \"/y\"", "unroll to more than");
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
