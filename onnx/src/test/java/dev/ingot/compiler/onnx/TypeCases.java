package dev.ingot.compiler.onnx;

import static dev.ingot.tensor.ElementType.F16;
import static dev.ingot.tensor.ElementType.F64;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.STRING;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.tensor.Tensor;
import java.util.stream.Stream;

/** Operators on bits, and on the element types beside {@code f32} and the indices. */
final class TypeCases {
  private TypeCases() {}

  static Stream<OperatorCase> all() {
    Tensor counts = Tensor.of(new int[] {0, 1, 7}, 3).cast(U8);
    return Stream.of(
        OperatorCase.of(18, "BitwiseAnd").in(U8, 2, 3).in(U8, 3),
        OperatorCase.of(18, "BitwiseOr").in(I32, 2, 3).in(I32, 2, 1),
        OperatorCase.of(18, "BitwiseXor").in(U8, 2, 3).in(U8, 2, 3),
        OperatorCase.of(18, "BitwiseNot").in(I32, 5),
        OperatorCase.of(11, "BitShift", "direction", "LEFT").in(U8, 2, 3).in(counts),
        OperatorCase.of(11, "BitShift", "direction", "RIGHT").in(U8, 2, 3).in(counts),
        OperatorCase.of(19, "Cast", "to", 10).in(3, 4),
        OperatorCase.of(19, "Cast", "to", 11).in(F16, 3, 4),
        OperatorCase.of(19, "CastLike").in(F64, 3, 4).in(F16, 1),
        OperatorCase.of(19, "Equal").in(STRING, 2, 3).weight(STRING, 3),
        OperatorCase.of(19, "Concat", "axis", 0).in(STRING, 2).weight(STRING, 3),
        OperatorCase.of(19, "Gemm", "transB", 1).in(F64, 2, 3).weight(F64, 4, 3).weight(F64, 4),
        OperatorCase.of(19, "MatMul").in(F64, 2, 2, 3).in(F64, 3, 4),
        OperatorCase.of(19, "Softmax").in(F64, 2, 3),
        OperatorCase.of(19, "ArgMin", "axis", 1).in(F64, 2, 5),
        OperatorCase.of(19, "ReduceLogSumExp").in(F64, 2, 5));
  }
}
