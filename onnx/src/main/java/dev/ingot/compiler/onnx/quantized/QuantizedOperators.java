package dev.ingot.compiler.onnx.quantized;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.compiler.onnx.standard.ConvolutionOperators;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Numbers;
import java.util.List;
import java.util.Optional;

/** Operators on 8-bit integers that stand for floats. */
public final class QuantizedOperators {
  public static final List<Operator> ALL =
      List.of(
          // Saturation is a choice only for 8-bit floats, and f32 is the only precision.
          Operator.of("QuantizeLinear", QuantizedOperators::quantize)
              .inputs(3)
              .attributes("axis block_size output_dtype precision saturate"),
          Operator.of("DequantizeLinear", QuantizedOperators::dequantize)
              .inputs(3)
              .attributes("axis block_size output_dtype"),
          Operator.ofMany("DynamicQuantizeLinear", QuantizedOperators::dynamicQuantize),
          Operator.of("MatMulInteger", QuantizedOperators::matMulInteger).inputs(4),
          Operator.of("QLinearMatMul", QuantizedOperators::linearMatMul).inputs(8),
          Operator.of("ConvInteger", (node, ir) -> convolve(node, ir, 1, 2, 3))
              .inputs(4)
              .attributes(ConvolutionOperators.ATTRIBUTES),
          Operator.of("QLinearConv", QuantizedOperators::linearConv)
              .inputs(9)
              .attributes(ConvolutionOperators.ATTRIBUTES));

  private QuantizedOperators() {}

  private static Node quantize(NodeContext node, Emitter ir) {
    ElementType element = outputType(node, ir).orElse(ElementType.U8);
    Node x = ir.cast(node.input(0), ElementType.F32);
    Node scale = spread(node, ir, ir.cast(node.input(1), ElementType.F32));
    Node zero = spread(node, ir, node.optionalInput(2).orElseGet(() -> ir.scalar(element, 0)));
    ElementType type = zero.type().element();
    if (!isShort(type)) {
      return ir.call(Conversion.QUANTIZE, x, scale, zero);
    }
    Node levels = ir.add(ir.call(Unary.ROUND, ir.div(x, scale)), ir.floats(zero));
    OpCall saturate = Unary.CLIP.with((float) Numbers.lowest(type), (float) Numbers.highest(type));
    return ir.cast(ir.call(saturate, levels), type);
  }

  /**
   * No kernel computes on 16-bit integers, so those are quantised in floats, which hold them all.
   */
  private static boolean isShort(ElementType type) {
    return type == ElementType.I16 || type == ElementType.U16;
  }

  private static Node dequantize(NodeContext node, Emitter ir) {
    Node x = node.quantized(0);
    node.check(
        outputType(node, ir).orElse(ElementType.F32) == ElementType.F32, "gives only floats");
    Optional<Node> compressed = BlockQuantizedOperators.dequantize(node, ir);
    if (compressed.isPresent()) {
      return compressed.get();
    }
    Node scale = spread(node, ir, node.input(1));
    Node zero =
        spread(
            node, ir, node.optionalQuantized(2).orElseGet(() -> ir.scalar(x.type().element(), 0)));
    return isShort(x.type().element())
        ? ir.mul(ir.sub(ir.floats(x), ir.floats(zero)), scale)
        : ir.call(Conversion.DEQUANTIZE, x, scale, zero);
  }

  private static Optional<ElementType> outputType(NodeContext node, Emitter ir) {
    int code = node.integer("output_dtype", 0);
    return code == 0 ? Optional.empty() : Optional.of(ir.element(DataType.of(code)));
  }

  /** Makes a scale or a zero point broadcast: per tensor, along an axis, or by blocks of one. */
  private static Node spread(NodeContext node, Emitter ir, Node parameter) {
    TensorType x = node.quantized(0).type();
    if (parameter.type().elementCount().is(1)) {
      return ir.reshape(parameter, List.of());
    }
    int axis = node.axis(1);
    boolean blocked = node.integer("block_size", 0) != 0;
    int rank = blocked ? x.rank() : 1;
    node.check(
        parameter.type().rank() == rank,
        "expects rank " + rank + ", but " + NodeContext.describe(parameter));
    if (!blocked) {
      return ir.along(parameter, axis, x.rank());
    }
    Node repeated = ir.repeatEach(parameter, axis, Dim.of(node.positive("block_size")));
    return ir.slice(repeated, axis, Dim.ZERO, x.size(axis));
  }

  static List<Node> dynamicQuantize(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node parameters = ir.call(Quantization.DYNAMIC_LEVELS, x);
    Node scale = ir.reshape(ir.slice(parameters, 0, Dim.ZERO, Dim.ONE), List.of());
    Node zero =
        ir.cast(ir.reshape(ir.slice(parameters, 0, Dim.ONE, Dim.ONE), List.of()), ElementType.U8);
    return List.of(ir.call(Conversion.QUANTIZE, x, scale, zero), scale, zero);
  }

  private static Node matMulInteger(NodeContext node, Emitter ir) {
    return MatmulOperators.asMatrices(
        ir, node.input(0, 1), node.input(1, 1), (a, b) -> multiply(node, ir, a, 2, b, 3));
  }

  private static Node linearMatMul(NodeContext node, Emitter ir) {
    return MatmulOperators.asMatrices(
        ir,
        node.input(0, 1),
        node.input(3, 1),
        (a, b) ->
            requantize(
                ir,
                ir.cast(multiply(node, ir, a, 2, b, 5), ElementType.F32),
                ir.mul(perRow(ir, node.input(1)), perColumn(ir, node.input(4))),
                perRow(ir, node.input(6)),
                perRow(ir, node.input(7))));
  }

  public static Node multiply(NodeContext node, Emitter ir, Node a, int aZero, Node b, int bZero) {
    return ir.call(
        Matmul.MATMUL_INTEGER,
        a,
        b,
        perRow(ir, zeroPoint(node, ir, aZero, a)),
        perColumn(ir, zeroPoint(node, ir, bZero, b)));
  }

  /** Turns integer sums into floats, given the scale of each factor. */
  public static Node scaleSums(Emitter ir, Node sums, Node aScale, Node bScale) {
    return ir.mul(
        ir.cast(sums, ElementType.F32), ir.mul(perRow(ir, aScale), perColumn(ir, bScale)));
  }

  private static Node perRow(Emitter ir, Node parameter) {
    return parameter.type().rank() == 1 ? ir.along(parameter, 0, 2) : parameter;
  }

  private static Node perColumn(Emitter ir, Node parameter) {
    return parameter.type().rank() == 1 ? ir.along(parameter, 1, 2) : parameter;
  }

  static Node linearConv(NodeContext node, Emitter ir) {
    Node sums = ir.cast(convolve(node, ir, 3, 2, 5), ElementType.F32);
    int rank = sums.type().rank();
    // The bias is in the units of the sums, so adding it before they are scaled is exact.
    Node biased =
        node.optionalInput(8)
            .map(bias -> ir.add(sums, ir.along(ir.cast(bias, ElementType.F32), 1, rank)))
            .orElse(sums);
    return requantize(
        ir,
        biased,
        ir.mul(ir.reshape(node.input(1), List.of()), ir.along(node.input(4), 1, rank)),
        ir.reshape(node.input(6), List.of()),
        ir.reshape(node.input(7), List.of()));
  }

  /** Convolves the first input. The other three are given by their positions. */
  private static Node convolve(NodeContext node, Emitter ir, int weights, int xZero, int wZero) {
    Node x = node.input(0);
    Node w = node.input(weights, 3);
    return ir.call(
        ConvolutionOperators.call(node, Convolution.CONV_INTEGER, w),
        x,
        w,
        ir.reshape(zeroPoint(node, ir, xZero, x), List.of()),
        ir.along(zeroPoint(node, ir, wZero, w), 0, w.type().rank()));
  }

  /** Scales by one combined factor, as other engines do, so that ties round the same way. */
  static Node requantize(Emitter ir, Node sums, Node sumScale, Node scale, Node zero) {
    return ir.call(
        Conversion.QUANTIZE, ir.mul(sums, ir.div(sumScale, scale)), Node.literal(1), zero);
  }

  static Node zeroPoint(NodeContext node, Emitter ir, int input, Node quantized) {
    return node.optionalInput(input).orElseGet(() -> ir.scalar(quantized.type().element(), 0));
  }
}
