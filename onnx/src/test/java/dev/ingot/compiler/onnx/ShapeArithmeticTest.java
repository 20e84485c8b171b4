package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.ir.graph.Evaluator;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Sequence;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ShapeArithmeticTest {
  @TempDir Path folder;

  /** Starts a model in which {@code h} and {@code w} are the sizes of {@code x}, as vectors. */
  private static OnnxBuilder model() {
    OnnxBuilder model = new OnnxBuilder(18).input("x", ElementType.F32, "h", "w");
    LongStream.rangeClosed(-3, 7).forEach(value -> model.integers("" + value, value));
    return model.node("Shape", "x", "shape").node("Split", "shape", "h w", "num_outputs", 2);
  }

  private static Map<String, Tensor> image(long height, long width) {
    return Map.of("x", new RandomTensors(3).next(ElementType.F32, height, width));
  }

  private Graph check(OnnxBuilder model) {
    Path file = model.output("y").save(folder.resolve("model.onnx"));
    return Agreement.check(file, image(3, 10), image(10, 4), image(7, 7), image(20, 5));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Add", "Sub", "Mul", "Div", "Mod", "Min", "Max"})
  void followsIntegersOfEitherSign(String op) {
    Graph graph =
        check(
            model()
                .node("Sub", "h w", "d")
                .node("Concat", "d d d h 7", "a", "axis", 0)
                .node("Concat", "3 -2 w w h", "b", "axis", 0)
                .node(op, "a b", "y"));

    assertThat(graph.work()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"})
  void followsComparisonsThatOnlyACallDecides(String op) {
    Graph graph =
        check(model().node(op, "h w", "c").node("Not", "c", "n").node("Where", "n h 2", "y"));

    assertThat(graph.work()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Floor", "Ceil", "Identity", "Neg", "Abs"})
  void followsFloatsCastFromSizes(String op) {
    Graph graph =
        check(
            model()
                .initializer("factor", Tensor.scalar(0.7f))
                .node("Cast", "shape", "real", "to", 1)
                .node("Mul", "real factor", "scaled")
                .node(op, "scaled", "rounded")
                .node("Cast", "rounded", "y", "to", 7));

    assertThat(graph.work()).isEmpty();
  }

  @Test
  void followsSizesThroughOpsThatMoveThem() {
    Graph graph =
        check(
            model()
                .integers("square", 2, -1)
                .integers("around", 1, 1)
                .integers("order", 3, 0, -3)
                .node("Pad", "shape around", "padded")
                .node("Reshape", "padded square", "matrix")
                .node("Transpose", "matrix", "turned")
                .node("Reshape", "turned -1", "flat")
                .node("Gather", "flat order", "picked")
                .node("ReduceProd", "shape", "count")
                .node("Concat", "flat picked count", "y", "axis", 0));

    assertThat(graph.work()).isEmpty();
    assertThat(graph.outputs().get(0).is(Sequence.SIZES)).isTrue();
  }

  @Test
  void knowsThatAComputedSizeIsNotMinusOne() {
    Graph graph =
        check(
            model()
                .integers("crop", -2, 0, 0, 0)
                .initializer("one", Tensor.scalar(1))
                .node("Pad", "x crop", "cropped")
                .node("Shape", "cropped", "target")
                .node("Equal", "target -1", "open")
                .node("Where", "open 1 target", "settled")
                .node("Expand", "one settled", "y"));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[h - 2, w]");
  }

  @Test
  void keepsSizesSimpleWhereAWindowProvesThemPositive() {
    Graph graph =
        check(
            model()
                .integers("end", Long.MAX_VALUE)
                .node("Unsqueeze", "x 0", "lines")
                .node("MaxPool", "lines", "pooled", "kernel_shape", List.of(3))
                .node("Slice", "x 2 end 1", "cut")
                .node("Mod", "w 2", "odd")
                .node("Concat", "0 0 0 odd", "pads", "axis", 0)
                .node("Pad", "cut pads", "y")
                .output("pooled"));

    assertThat(graph.node("cut").orElseThrow().type()).hasToString("f32[h, w - 2]");
    assertThat(graph.node("y").orElseThrow().is(Assembly.PAD)).isTrue();
  }

  @Test
  void keepsTheSizeOfAnAxisThatIsRolled() {
    Graph graph =
        check(
            model()
                .node("Size", "x", "count")
                .node("Reshape", "count -1", "end")
                .node("Slice", "x 2 end 1", "tail")
                .node("Slice", "x 0 2 1", "head")
                .node("Concat", "tail head", "y", "axis", 1));

    assertThat(graph.outputs().get(0).type()).hasToString("f32[h, w]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1  | end | max(w - 30, 0)
          2  | -2  | max(w - 120, 0)
          -3 | end | min(w, 3)
          0  | 7   | min(w, 7)
          """)
  void keepsTheSizeOfARunOfSlicesSimple(String start, String end, String size) {
    OnnxBuilder model = model().integers("end", Long.MAX_VALUE);
    for (int i = 0; i < 30; i++) {
      model.node(
          "Slice",
          (i == 0 ? "x" : "v" + i) + " " + start + " " + end + " 1",
          i == 29 ? "y" : "v" + (i + 1));
    }

    assertThat(check(model).outputs().get(0).type().size(1)).hasToString(size);
  }

  @Test
  void resizesByScalesComputedFromSizes() {
    Graph graph =
        check(
            model()
                .node("Add", "shape shape", "twice")
                .node("Cast", "twice", "wanted", "to", 1)
                .node("Cast", "shape", "given", "to", 1)
                .node("Div", "wanted given", "scales")
                .node("Resize", "x _ scales", "y"));

    assertThat(Agreement.work(graph)).containsExactly("resize");
  }

  @Test
  void slicesPadsAndCountsByComputedSizes() {
    check(
        model()
            .node("Sub", "h w", "d")
            .node("Slice", "x d w 0", "cut")
            .node("Concat", "0 d 0 0", "pads", "axis", 0)
            .node("Pad", "x pads", "padded")
            .node("Squeeze", "d 0", "start")
            .node("Squeeze", "w 0", "limit")
            .node("Squeeze", "2 0", "delta")
            .node("Range", "start limit delta", "y")
            .output("cut", "padded"));
  }

  @Test
  void computesWithSizesWhereATensorOpReadsThem() {
    Graph graph =
        check(
            model()
                .node("Cast", "w", "real", "to", 1)
                .node("Sqrt", "real", "root")
                .node("Div", "x root", "y"));

    assertThat(Agreement.work(graph)).containsExactly("cast", "sqrt", "div");
  }

  @Test
  void expandsAnInputsAxisThatTurnsOutToBeOne() {
    Path file =
        model()
            .input("row", ElementType.F32, "n", "w")
            .node("Expand", "row shape", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));
    IntFunction<Map<String, Tensor>> feed =
        rows -> Map.of("x", image(4, 3).get("x"), "row", image(rows, 3).get("x"));

    Graph graph = Agreement.check(file, feed.apply(1), feed.apply(4));

    assertThat(Agreement.brokenRequirements(graph, feed.apply(2))).isNotEmpty();
  }

  @Test
  void broadcastsTheLastElementOfASymbolicAxis() {
    check(
        model()
            .integers("end", Long.MAX_VALUE)
            .node("Slice", "x -1 end 1", "last")
            .node("Sub", "x last", "y"));
  }

  @Test
  void evaluatesAShapeThatAnyOpComputesFromConstants() {
    check(
        model()
            .initializer("squares", Tensor.of(new float[] {4, 9}, 2))
            .node("Sqrt", "squares", "roots")
            .node("Cast", "roots", "repeats", "to", 7)
            .node("Tile", "x repeats", "y"));
  }

  @Test
  void computesInEachCallWhatItCannotFollow() {
    Path file =
        model()
            .node("Cast", "h", "real", "to", 1)
            .node("Sqrt", "real", "root")
            .node("Cast", "root", "side", "to", 7)
            .node("Concat", "side side w", "target", "axis", 0)
            .node("Expand", "side target", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));

    Graph graph = Agreement.check(file, image(9, 2), image(5, 3));

    assertThat(graph.outputs().get(0).type()).hasToString("i64[k1, k1, w]");
  }

  @Test
  void roundsAProductWithAQuotientOfSizesAsFloatsDo() {
    Path file =
        model()
            .initializer("side", Tensor.scalar(96))
            .node("Cast", "h", "real", "to", 1)
            .node("Reciprocal", "real", "inverse")
            .node("Mul", "inverse side", "scale")
            .node("Mul", "real scale", "scaled")
            .node("Cast", "scaled", "target", "to", 7)
            .node("ConstantOfShape", "target", "y")
            .output("y")
            .save(folder.resolve("model.onnx"));

    Graph graph = Agreement.check(file, image(40, 1), image(61, 1));

    assertThat(Evaluator.run(graph, image(61, 1)).get("y").shape()).containsExactly(95);
  }
}
