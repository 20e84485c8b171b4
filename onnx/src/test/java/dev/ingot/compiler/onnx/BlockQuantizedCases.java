package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;
import static dev.ingot.compiler.onnx.proto.DataType.INT4;
import static dev.ingot.compiler.onnx.proto.DataType.UINT4;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.tensor.Tensor;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Uses of the operators whose weights stay compressed. */
final class BlockQuantizedCases {
  private static final Tensor IDS = Tensor.of(new long[] {3, 0, -1, 1}, 2, 2);

  private BlockQuantizedCases() {}

  static Stream<OperatorCase> all() {
    Tensor inOrder = Tensor.of(IntStream.range(0, 32).map(i -> i / 16).toArray(), 32);
    return Stream.of(
        matMul(64, 4, 32, 0).weight(5, 2),
        matMul(40, 4, 16, 0).weight(15).weight(U8, 5, 2).skip().weight(5),
        matMul(48, 4, 16, 0).weight(5, 3).weight(5, 3),
        matMul(32, 4, 16, 0).weight(5, 2).skip().constant(inOrder),
        matMul(96, 8, 32, 0).weight(5, 3),
        matMul(96, 8, 32, 0).weight(5, 3).weight(U8, 5, 3),
        matMul(64, 2, 32, 0).weight(5, 2),
        matMul(200, 4, 128, 4).weight(5, 2).weight(U8, 5, 1).roundedByOracle(),
        gather().weight(U8, 4, 24).in(IDS).weight(4, 3),
        gather().weight(U8, 4, 32).in(IDS).weight(4, 4).weight(U8, 4, 2),
        gather("bits", 8).weight(U8, 4, 40).in(IDS).weight(4, 3).weight(U8, 4, 3),
        gather().nibbles(INT4, 5, 35).in(IDS).weight(5, 3),
        gather().nibbles(UINT4, 5, 35).in(IDS).weight(5, 3),
        gather("gather_axis", 2)
            .nibbles(UINT4, 2, 20, 5)
            .in(IDS)
            .weight(2, 2, 5)
            .nibbles(UINT4, 2, 2, 5),
        dequantize("axis", 0, "block_size", 8)
            .nibbles(INT4, 21, 3)
            .weight(3, 3)
            .nibbles(INT4, 3, 3),
        dequantize("block_size", 16).weight(I8, 2, 32, 3).weight(2, 2, 3).weight(I8, 2, 2, 3),
        dequantize("block_size", 2048).weight(U8, 2, 4000).weight(2, 2).weight(U8, 2, 2),
        dequantize("block_size", 2).nibbles(UINT4, 3, 4).weight(3, 2),
        dequantize().nibbles(INT4, 3, 5).weight(5).nibbles(INT4, 5));
  }

  /** Gives the node its input and the levels of five columns. */
  private static OperatorCase matMul(int depth, int bits, int block, int accuracy) {
    return OperatorCase.of(
            21,
            CONTRIB + "MatMulNBits",
            "K",
            depth,
            "N",
            5,
            "bits",
            bits,
            "block_size",
            block,
            "accuracy_level",
            accuracy)
        .in(2, 3, depth)
        .weight(U8, 5, (depth + block - 1) / block, block * bits / 8);
  }

  private static OperatorCase gather(Object... attributes) {
    return OperatorCase.of(
        21,
        CONTRIB + "GatherBlockQuantized",
        Stream.concat(Stream.of("block_size", 16), Stream.of(attributes)).toArray());
  }

  private static OperatorCase dequantize(Object... attributes) {
    return OperatorCase.of(21, "DequantizeLinear", attributes);
  }
}
