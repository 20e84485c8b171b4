package dev.ingot.compiler.onnx.quantized;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.ConvolutionOperators;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.compiler.onnx.standard.NormalizationOperators;
import dev.ingot.compiler.onnx.standard.PoolOperators;
import dev.ingot.compiler.onnx.standard.RecurrentOperators;
import dev.ingot.compiler.onnx.standard.SlidingWindow;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.view.Permutation;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * ONNX Runtime's own operators on 8-bit integers, which its quantiser writes. Matmuls and
 * convolutions stay in integers. All else is the operator on floats, between a {@code dequantize}
 * and a {@code quantize}.
 */
public final class QLinearOperators {
  public static final List<Operator> ALL =
      List.of(
          binary("QLinearAdd", Binary.ADD),
          binary("QLinearMul", Binary.MUL),
          unary("QLinearSigmoid", (node, ir) -> ir.call(Unary.SIGMOID, node.input(0))),
          unary("QLinearLeakyRelu", QLinearOperators::leakyRelu).attributes("alpha"),
          unary("QLinearSoftmax", QLinearOperators::softmax).attributes("axis opset"),
          unary("QLinearAveragePool", eitherLayout(PoolOperators::averagePool))
              .attributes(SlidingWindow.ATTRIBUTES)
              .attributes("ceil_mode channels_last count_include_pad"),
          unary("QLinearGlobalAveragePool", eitherLayout(QLinearOperators::globalMean))
              .attributes("channels_last"),
          Operator.of(CONTRIB + "NhwcMaxPool", QLinearOperators::nhwcMaxPool)
              .attributes(SlidingWindow.ATTRIBUTES)
              .attributes("ceil_mode"),
          Operator.of(CONTRIB + "QLinearConcat", QLinearOperators::concat)
              .inputs(Operator.ANY_NUMBER)
              .attributes("axis"),
          Operator.of(CONTRIB + "QLinearWhere", QLinearOperators::where).inputs(9),
          Operator.of(CONTRIB + "QLinearConv", eitherLayout(QuantizedOperators::linearConv))
              .inputs(9)
              .attributes(ConvolutionOperators.ATTRIBUTES)
              .attributes("channels_last"),
          Operator.of(CONTRIB + "QGemm", QLinearOperators::gemm)
              .inputs(9)
              .attributes("alpha transA transB"),
          Operator.of(CONTRIB + "MatMulIntegerToFloat", QLinearOperators::matMulToFloat).inputs(7),
          Operator.of(CONTRIB + "DynamicQuantizeMatMul", QLinearOperators::dynamicMatMul).inputs(5),
          Operator.ofMany(CONTRIB + "DynamicQuantizeLSTM", QLinearOperators::lstm)
              .inputs(12)
              .attributes(RecurrentOperators.ATTRIBUTES)
              .attributes("input_forget"));

  private QLinearOperators() {}

  /** Dequantises {@code x} by the inputs at two positions, each of one element. */
  public static Node dequantize(NodeContext node, Emitter ir, Node x, int scale, int zero) {
    return ir.call(
        Conversion.DEQUANTIZE,
        x,
        ir.reshape(node.input(scale), List.of()),
        ir.reshape(QuantizedOperators.zeroPoint(node, ir, zero, x), List.of()));
  }

  /** Dequantises an input that its scale and its zero point follow. */
  private static Node floats(NodeContext node, Emitter ir, int input) {
    return dequantize(node, ir, node.input(input), input + 1, input + 2);
  }

  /** Quantises to the type of {@code like}, by the input {@code scale} and the next one. */
  private static Node quantize(NodeContext node, Emitter ir, Node y, int scale, Node like) {
    return ir.call(
        Conversion.QUANTIZE,
        y,
        ir.reshape(node.input(scale), List.of()),
        ir.reshape(QuantizedOperators.zeroPoint(node, ir, scale + 1, like), List.of()));
  }

  private static Operator unary(String name, BiFunction<NodeContext, Emitter, Node> onFloats) {
    return Operator.of(
            CONTRIB + name,
            (node, ir) -> {
              Node y = onFloats.apply(node.withInput(0, floats(node, ir, 0)), ir);
              return quantize(node, ir, y, 3, node.input(0));
            })
        .inputs(5);
  }

  private static Operator binary(String name, Binary op) {
    return Operator.of(
            CONTRIB + name,
            (node, ir) -> {
              Node y = ir.call(op, floats(node, ir, 0), floats(node, ir, 3));
              return quantize(node, ir, y, 6, node.input(0));
            })
        .inputs(8);
  }

  private static Node leakyRelu(NodeContext node, Emitter ir) {
    return ir.call(Unary.LEAKY_RELU.with(node.real("alpha", 0.01f)), node.input(0));
  }

  private static Node softmax(NodeContext node, Emitter ir) {
    return NormalizationOperators.softmax(
        ir, Normalization.SOFTMAX, node.input(0), node.axis(-1), node.integer("opset"));
  }

  private static Node globalMean(NodeContext node, Emitter ir) {
    return ir.reduce(Reduce.REDUCE_MEAN, node.input(0, 2), Emitter.axesFrom(node.input(0), 2));
  }

  private static Node nhwcMaxPool(NodeContext node, Emitter ir) {
    return channelsLast(node, ir, (first, same) -> PoolOperators.maxPool(first, ir).get(0));
  }

  private static BiFunction<NodeContext, Emitter, Node> eitherLayout(
      BiFunction<NodeContext, Emitter, Node> channelsFirst) {
    return (node, ir) ->
        node.flag("channels_last", false)
            ? channelsLast(node, ir, channelsFirst)
            : channelsFirst.apply(node, ir);
  }

  private static Node channelsLast(
      NodeContext node, Emitter ir, BiFunction<NodeContext, Emitter, Node> channelsFirst) {
    Node x = node.input(0, 3);
    Permutation last = Permutation.channelsLast(x.type().rank());
    Node y = channelsFirst.apply(node.withInput(0, ir.transpose(x, last.inverse().toList())), ir);
    return ir.transpose(y, last.toList());
  }

  private static Node concat(NodeContext node, Emitter ir) {
    node.check(
        node.inputCount() >= 5 && node.inputCount() % 3 == 2,
        "expects a scale and a zero point for the result and for each part");
    int axis = node.axis(node.integer("axis"), node.input(2).type().rank());
    List<Node> parts =
        IntStream.iterate(2, input -> input < node.inputCount(), input -> input + 3)
            .mapToObj(input -> quantize(node, ir, floats(node, ir, input), 0, node.input(2)))
            .toList();
    return ir.concat(parts, axis);
  }

  private static Node where(NodeContext node, Emitter ir) {
    Node y = ir.call(Conversion.WHERE, node.input(0), floats(node, ir, 1), floats(node, ir, 4));
    return quantize(node, ir, y, 7, node.input(1));
  }

  /** The addend is in the units of the sums. Without a scale for it, the result is in floats. */
  private static Node gemm(NodeContext node, Emitter ir) {
    Node a = node.inputOfRank(0, 2);
    Node b = node.inputOfRank(3, 2);
    Node product =
        QuantizedOperators.multiply(
            node,
            ir,
            node.flag("transA", false) ? ir.swapAxes(a, 0, 1) : a,
            2,
            node.flag("transB", false) ? ir.swapAxes(b, 0, 1) : b,
            5);
    Node sums = ir.cast(product, ElementType.F32);
    Node biased =
        node.optionalInput(6).map(c -> ir.add(sums, ir.cast(c, ElementType.F32))).orElse(sums);
    Node scales = ir.mul(ir.reshape(node.input(1), List.of()), ir.along(node.input(4), 1, 2));
    Node scale = ir.call(Binary.MUL, scales, node.real("alpha", 1));
    if (node.optionalInput(7).isEmpty()) {
      return ir.mul(biased, scale);
    }
    return QuantizedOperators.requantize(
        ir,
        biased,
        scale,
        ir.reshape(node.input(7), List.of()),
        ir.reshape(QuantizedOperators.zeroPoint(node, ir, 8, a), List.of()));
  }

  private static Node matMulToFloat(NodeContext node, Emitter ir) {
    Node product =
        MatmulOperators.asMatrices(
            ir,
            node.input(0, 1),
            node.input(1, 1),
            (a, b) ->
                QuantizedOperators.scaleSums(
                    ir,
                    QuantizedOperators.multiply(node, ir, a, 4, b, 5),
                    node.input(2),
                    node.input(3)));
    return node.optionalInput(6).map(bias -> ir.add(product, bias)).orElse(product);
  }

  private static Node dynamicMatMul(NodeContext node, Emitter ir) {
    List<Node> quantized = QuantizedOperators.dynamicQuantize(node, ir);
    List<Optional<Node>> inputs =
        List.of(
            Optional.of(quantized.get(0)),
            node.optionalInput(1),
            Optional.of(quantized.get(1)),
            node.optionalInput(2),
            Optional.of(quantized.get(2)),
            node.optionalInput(3),
            node.optionalInput(4));
    return matMulToFloat(node.withInputs(inputs), ir);
  }

  /** ONNX Runtime also rounds the input and each hidden state to 8 bits. They stay floats here. */
  private static List<Node> lstm(NodeContext node, Emitter ir) {
    return new RecurrentOperators(node, ir, Recurrence.LSTM)
        .lower(lstmWeights(node, ir, 1, 8), lstmWeights(node, ir, 2, 10));
  }

  /** The weights lie transposed, with a scale for each direction or for each of its columns. */
  private static Node lstmWeights(NodeContext node, Emitter ir, int input, int scale) {
    UnaryOperator<Node> spread =
        parameter -> ir.unsqueeze(ir.flatten(ir.cast(parameter, ElementType.F32), 1), 2);
    Node levels = ir.cast(ir.swapAxes(node.inputOfRank(input, 3), 1, 2), ElementType.F32);
    return ir.mul(
        ir.sub(levels, spread.apply(node.input(scale + 1, 1))), spread.apply(node.input(scale, 1)));
  }
}
