package dev.ingot.compiler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ingot.compiler.inspect.Kernel;
import dev.ingot.compiler.onnx.OnnxBuilder;
import dev.ingot.compiler.onnx.OrtOracle;
import dev.ingot.ir.graph.Graph;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.view.Permutation;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.PlanStep;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Each kernel, followed by each tail. A model has one chain for each tail, and must fuse to one
 * node for each, with the results of the unfused graph and of ONNX Runtime.
 */
class FusionMatrixTest {
  /** The post-ops of a tail. One that ends in {@code '} has the kernel as its second operand. */
  private static final List<List<String>> TAILS =
      Stream.of(
              "relu",
              "sigmoid",
              "tanh",
              "hardswish",
              "leaky_relu",
              "clip",
              "gelu",
              "gelu_tanh",
              "hardsigmoid",
              "silu",
              "add",
              "sub",
              "mul",
              "div",
              "add relu",
              "sub relu",
              "mul relu",
              "div relu",
              "add'",
              "sub' tanh",
              "mul'",
              "sigmoid div'")
          .map(tail -> List.of(tail.split(" ")))
          .toList();

  enum Kind {
    CONV_1D("Conv", "conv", 1, 9),
    CONV_2D("Conv", "conv", 2, 9),
    CONV_3D("Conv", "conv", 3, 6),
    CONV_TRANSPOSE_2D("ConvTranspose", "conv_transpose", 2, 5),
    LINEAR_RANK_2("MatMul", "linear", 0, 0),
    LINEAR_RANK_3("MatMul", "linear", 1, 3);

    final String operator;
    final String op;
    final int spatialRank;
    final int size;

    Kind(String operator, String op, int spatialRank, int size) {
      this.operator = operator;
      this.op = op;
      this.spatialRank = spatialRank;
      this.size = size;
    }
  }

  record Layer(
      Kind kind,
      int size,
      int in,
      int out,
      int groups,
      int dilation,
      int stride,
      boolean bias,
      boolean channelsLast) {
    boolean isLinear() {
      return kind.op.equals("linear");
    }

    long[] shape(long channels, long spatial) {
      LongStream image = LongStream.generate(() -> spatial).limit(kind.spatialRank);
      LongStream rest =
          channelsLast || isLinear()
              ? LongStream.concat(image, LongStream.of(channels))
              : LongStream.concat(LongStream.of(channels), image);
      return LongStream.concat(LongStream.of(size > 20 ? 1 : 2), rest).toArray();
    }

    long[] weightShape() {
      if (isLinear()) {
        return new long[] {in, out};
      }
      LongStream channels =
          kind == Kind.CONV_TRANSPOSE_2D
              ? LongStream.of(in, out / groups)
              : LongStream.of(out, in / groups);
      return LongStream.concat(channels, LongStream.generate(() -> 3).limit(kind.spatialRank))
          .toArray();
    }

    /** A stride comes with padding. */
    int pad() {
      return stride - 1;
    }

    long resultSize() {
      int extent = 2 * dilation + 1;
      return isLinear()
          ? size
          : kind == Kind.CONV_TRANSPOSE_2D
              ? (size - 1) * stride + extent - 2 * pad()
              : (size + 2 * pad() - extent) / stride + 1;
    }
  }

  @TempDir Path folder;

  private final RandomTensors random = new RandomTensors(1);

  static List<Layer> layers() {
    List<Layer> layers = new ArrayList<>();
    for (boolean bias : List.of(true, false)) {
      for (Kind kind : List.of(Kind.CONV_1D, Kind.CONV_2D, Kind.CONV_3D, Kind.CONV_TRANSPOSE_2D)) {
        for (boolean last : List.of(false, true)) {
          for (int groups : List.of(1, 4)) {
            layers.add(
                new Layer(kind, kind.size, 3 * groups, 8 * groups, groups, 1, 1, bias, last));
            layers.add(
                new Layer(kind, kind.size, 3 * groups, 8 * groups, groups, 2, 1, bias, last));
          }
          layers.add(new Layer(kind, kind.size, 3, bias == last ? 1 : 10, 1, 1, 2, bias, last));
          layers.add(new Layer(kind, kind.size, 10, 10, 10, 1, bias ? 2 : 1, bias, last));
        }
      }
      for (Kind kind : List.of(Kind.LINEAR_RANK_2, Kind.LINEAR_RANK_3)) {
        Stream.of(1, 10)
            .forEach(out -> layers.add(new Layer(kind, kind.size, 10, out, 1, 1, 1, bias, false)));
      }
    }
    return layers;
  }

  static List<Layer> fullSizeLayers() {
    return List.of(
        new Layer(Kind.CONV_2D, 112, 3, 32, 1, 1, 1, true, false),
        new Layer(Kind.CONV_2D, 112, 12, 128, 4, 2, 1, false, true),
        new Layer(Kind.CONV_3D, 55, 3, 32, 1, 1, 1, true, true),
        new Layer(Kind.CONV_TRANSPOSE_2D, 28, 12, 128, 4, 2, 1, true, false));
  }

  @ParameterizedTest
  @MethodSource("layers")
  void fusesEveryTail(Layer layer) {
    check(layer, TAILS, Models.CHECKED);
  }

  /** The small layers check each of these rewrites, which the evaluator would take minutes over. */
  @ParameterizedTest
  @MethodSource("fullSizeLayers")
  void fusesAtFullSize(Layer layer) {
    check(
        layer,
        List.of(List.of("hardswish"), List.of("add", "relu"), List.of("div")),
        CompileOptions.defaults());
  }

  private void check(Layer layer, List<List<String>> tails, CompileOptions options) {
    Tensor x = random.uniform(-3, 3, layer.shape(layer.in, layer.size));
    Tensor other = random.next(ElementType.F32, layer.shape(layer.out, layer.resultSize()));
    IntStream.range(0, other.elementCount())
        .forEach(i -> other.setDouble(i, other.getDouble(i) + Math.signum(other.getDouble(i)) / 2));
    Map<String, Tensor> inputs = Map.of("x", x, "other", other);
    Path file = model(layer, tails, x, other).save(folder.resolve("model.onnx"));

    Compilation fused = Ingot.compile(file, options);
    Graph graph = fused.inspection().graph();
    assertThat(graph.work()).containsExactlyElementsOf(graph.outputs());
    for (int i = 0; i < tails.size(); i++) {
      Node kernel = graph.outputs().get(i);
      assertThat(new Kernel(kernel).op()).isEqualTo(layer.kind.op);
      assertThat(new Kernel(kernel).postOps())
          .isEqualTo(tails.get(i).stream().map(op -> op.replace("'", "")).toList());
    }
    Compilation unfused = Ingot.compile(file, CompileOptions.defaults().withOptimization(false));
    assertThat(unfused.inspection().graph().work())
        .allSatisfy(node -> assertThat(new Kernel(node).postOps()).isEmpty());
    try (Model model = fused.load()) {
      Map<String, Tensor> results = model.run(inputs);
      Models.assertClose(OrtOracle.run(file, inputs), results, "ONNX Runtime");
      Models.assertClose(Models.run(unfused, inputs), results, "the unfused graph");
      assertThat(model.plan(inputs))
          .as("a caller's tensor is never summed into")
          .noneMatch(PlanStep::sumsInPlace);
    }
  }

  private OnnxBuilder model(Layer layer, List<List<String>> tails, Tensor x, Tensor other) {
    // Opset 17 spells GELU out, and opset 20 has the operator.
    OnnxBuilder model = new OnnxBuilder(layer.bias ? 17 : 20).input("x", x).input("other", other);
    Map.of(
            "low",
            -0.5f,
            "high",
            4f,
            "half",
            0.5f,
            "one",
            1f,
            "root",
            1.4142135f,
            "beta",
            0.7978846f,
            "kappa",
            0.044715f)
        .forEach((name, value) -> model.initializer(name, Tensor.scalar(value)));
    int rank = layer.kind.spatialRank + 2;
    List<Integer> inward =
        Stream.concat(Stream.of(0, rank - 1), IntStream.range(1, rank - 1).boxed()).toList();
    if (layer.channelsLast) {
      model.node("Transpose", "x", "first", "perm", inward);
    }
    for (int i = 0; i < tails.size(); i++) {
      String value = kernel(model, layer, "k" + i);
      if (layer.channelsLast) {
        model.node(
            "Transpose", value, value + "t", "perm", Permutation.of(inward).inverse().toList());
        value += "t";
      }
      for (String op : tails.get(i)) {
        postOp(model, op, value, value + "p", layer.bias);
        value += "p";
      }
      model.output(value);
    }
    return model;
  }

  private String kernel(OnnxBuilder model, Layer layer, String name) {
    model.initializer(name + "w", random.uniform(-0.2, 0.2, layer.weightShape()));
    model.initializer(name + "b", random.uniform(-1, 1, layer.out));
    if (layer.isLinear()) {
      model.node("MatMul", "x " + name + "w", name);
      model.node("Add", name + "b " + name, name + "s");
      return layer.bias ? name + "s" : name;
    }
    int rank = layer.kind.spatialRank;
    String operands =
        (layer.channelsLast ? "first " : "x ") + name + "w" + (layer.bias ? " " + name + "b" : "");
    model.node(
        layer.kind.operator,
        operands,
        name,
        "group",
        layer.groups,
        "dilations",
        Collections.nCopies(rank, layer.dilation),
        "strides",
        Collections.nCopies(rank, layer.stride),
        "pads",
        Collections.nCopies(2 * rank, layer.pad()));
    return name;
  }

  private static void postOp(OnnxBuilder model, String op, String x, String y, boolean spelledOut) {
    String operator = Character.toUpperCase(op.charAt(0)) + op.substring(1).replace("'", "");
    switch (op) {
      case "relu", "sigmoid", "tanh" -> model.node(operator, x, y);
      case "hardswish" -> model.node("HardSwish", x, y);
      case "hardsigmoid" -> model.node("HardSigmoid", x, y, "alpha", 0.3f);
      case "leaky_relu" -> model.node("LeakyRelu", x, y, "alpha", 0.1f);
      case "clip" -> model.node("Clip", x + " low high", y);
      case "silu" -> model.node("Sigmoid", x, y + "g").node("Mul", x + " " + y + "g", y);
      case "gelu", "gelu_tanh" -> gelu(model, op.equals("gelu_tanh"), x, y, spelledOut);
      default -> model.node(operator, op.endsWith("'") ? "other " + x : x + " other", y);
    }
  }

  private static void gelu(
      OnnxBuilder model, boolean tanh, String x, String y, boolean spelledOut) {
    if (!spelledOut) {
      model.node("Gelu", x, y, "approximate", tanh ? "tanh" : "none");
      return;
    }
    if (tanh) {
      model
          .node("Mul", x + " " + x, y + "1")
          .node("Mul", x + " " + y + "1", y + "2")
          .node("Mul", "kappa " + y + "2", y + "3");
      model
          .node("Add", x + " " + y + "3", y + "4")
          .node("Mul", "beta " + y + "4", y + "5")
          .node("Tanh", y + "5", y + "g");
    } else {
      model.node("Div", x + " root", y + "1").node("Erf", y + "1", y + "g");
    }
    model
        .node("Add", y + "g one", y + "a")
        .node("Mul", x + " " + y + "a", y + "m")
        .node("Mul", y + "m half", y);
  }
}
