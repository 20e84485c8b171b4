package dev.ingot.compiler.onnx;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.onnx.control.ControlOperators;
import dev.ingot.compiler.onnx.control.SequenceOperators;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class OperatorsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @MethodSource("dev.ingot.compiler.onnx.OperatorCases#all")
  void agreesWithOnnxRuntime(OperatorCase use) {
    use.check(folder);
  }

  @Test
  void everyOperatorIsCompared() {
    // These have no tensors of their own to compare, and are tried in ControlFlowTest.
    Stream<String> others =
        Stream.of(SequenceOperators.ALL, ControlOperators.ALL)
            .flatMap(List::stream)
            .map(Operator::name);
    Stream<OperatorCase> cases =
        Stream.concat(
            OperatorCases.all(),
            HandWorkedOperatorsTest.all().map(HandWorkedOperatorsTest.Known::use));
    assertThat(Stream.concat(cases.map(OperatorCase::op).distinct(), others))
        .containsExactlyInAnyOrderElementsOf(Operators.all().stream().map(Operator::name).toList());
  }

  @Test
  void slicesAsOnnxRuntimeDoesAtEveryLength() {
    long[] bounds = {-9, -3, -1, 0, 2, 4, 9};
    OnnxBuilder model = new OnnxBuilder(13).input("x", ElementType.F32, "n").integers("axis", 0);
    LongStream.rangeClosed(-9, 9).forEach(value -> model.integers("" + value, value));
    for (long start : bounds) {
      for (long end : bounds) {
        for (long step : new long[] {-2, -1, 1, 3}) {
          String name = start + ":" + end + ":" + step;
          model.node("Slice", "x %d %d axis %d".formatted(start, end, step), name).output(name);
        }
      }
    }
    Path file = model.save(folder.resolve("model.onnx"));
    for (int length = 0; length < 7; length++) {
      Agreement.check(file, Map.of("x", new RandomTensors(1).next(ElementType.F32, length)));
    }
  }

  @Test
  void findsNanAsEitherExtremeAsPyTorchDoes() {
    Path file =
        new OnnxBuilder(13)
            .input("x", ElementType.F32, 5)
            .node("ArgMax", "x", "max")
            .node("ArgMin", "x", "min")
            .node("ArgMin", "x", "last", "select_last_index", 1)
            .output("max", "min", "last")
            .save(folder.resolve("model.onnx"));
    Tensor first = Tensor.of(new long[] {1}, 1);

    Agreement.check(
        Agreement.load(file),
        Map.of("x", Tensor.of(new float[] {1, Float.NaN, -9, Float.NaN, 9}, 5)),
        Map.of("max", first, "min", first, "last", Tensor.of(new long[] {3}, 1)));
  }

  @Test
  void scalesByGroupBeforeOpset21() {
    Path file =
        new OnnxBuilder(18)
            .input("x", ElementType.F32, 1, 4)
            .initializer("scale", Tensor.of(new float[] {2, 3}, 2))
            .initializer("bias", Tensor.of(new float[] {10, 20}, 2))
            .node("GroupNormalization", "x scale bias", "y", "num_groups", 2, "epsilon", 0.0)
            .output("y")
            .save(folder.resolve("model.onnx"));

    Agreement.check(
        Agreement.load(file),
        Map.of("x", Tensor.of(new float[] {1, 3, 9, 5}, 1, 4)),
        Map.of("y", Tensor.of(new float[] {8, 12, 23, 17}, 1, 4)));
  }

  @Test
  void broadcastsFromAnAxisBeforeOpset7() {
    Path file =
        new OnnxBuilder(6)
            .input("x", ElementType.F32, 2, 2)
            .initializer("b", Tensor.of(new float[] {10, 20}, 2))
            .node("Add", "x b", "y", "broadcast", 1, "axis", 0)
            .output("y")
            .save(folder.resolve("model.onnx"));

    Agreement.check(
        Agreement.load(file),
        Map.of("x", Tensor.of(new float[] {1, 2, 3, 4}, 2, 2)),
        Map.of("y", Tensor.of(new float[] {11, 12, 23, 24}, 2, 2)));
  }

  @Test
  void statesGemmOfWeightsAsOneLinear() {
    OperatorCase gemm = OperatorCase.of(13, "Gemm", "transB", 1).in(3, 4).weight(5, 4).weight(5);

    assertThat(Agreement.work(Agreement.load(gemm.save(folder.resolve("model.onnx"), true))))
        .containsExactly("linear");
  }

  @Test
  void keepsSamePaddedSizesSimple() {
    Path file =
        OperatorCase.of(13, "Conv", "auto_pad", "SAME_UPPER", "strides", List.of(2))
            .in(1, 1, 9)
            .weight(1, 1, 3)
            .save(folder.resolve("model.onnx"), true);

    assertThat(Agreement.load(file).outputs().get(0).type())
        .hasToString("f32[1, 1, (x0_2 + 1) / 2]");
  }
}
