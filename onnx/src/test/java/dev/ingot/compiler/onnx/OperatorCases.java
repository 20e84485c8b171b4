package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;
import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I64;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Uses of the operators that slide no window, across their versions and attributes. */
final class OperatorCases {
  private static final long END = Long.MAX_VALUE;

  private OperatorCases() {}

  static Stream<OperatorCase> all() {
    return Stream.of(
            families(),
            pointwise(),
            layout(),
            slices(),
            indices(),
            reductions(),
            normalizations(),
            products(),
            attention(),
            quantized(),
            rare(),
            DataDependentCases.all(),
            TypeCases.all(),
            ClassicalModelCases.all(),
            RecurrentCases.all(),
            SignalCases.all(),
            ContribCases.all(),
            BlockQuantizedCases.all(),
            WindowCases.all())
        .flatMap(cases -> cases);
  }

  private static Stream<OperatorCase> each(String ops, Function<String, OperatorCase> use) {
    return Arrays.stream(ops.split(" ")).map(use);
  }

  private static Tensor special() {
    return Tensor.of(
        new float[] {Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, 0, -2.5f}, 5);
  }

  private static Stream<OperatorCase> families() {
    String reductions =
        "ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceSumSquare ReduceL1 ReduceL2"
            + " ReduceLogSum ReduceLogSumExp";
    return Stream.of(
            each(
                "Abs Ceil Cos Elu Exp Floor HardSigmoid LeakyRelu Log Neg",
                op -> of(7, op).in(3, 4)),
            each(
                "Reciprocal Relu Selu Sigmoid Sin Softplus Softsign Sqrt",
                op -> of(7, op).in(3, 4)),
            each(
                "Tan Tanh Identity Dropout Flatten Transpose Shape Size",
                op -> of(7, op).in(2, 3, 4)),
            each(
                "Celu Erf Gelu HardSwish Mish Round Sign ThresholdedRelu",
                op -> of(20, op).in(3, 4)),
            each("Celu Elu LeakyRelu Selu ThresholdedRelu", op -> of(16, op, "alpha", 0.3).in(9)),
            each("Abs Neg Sign", op -> of(13, op).in(I8, 9)),
            each("Add Sub Mul Div Pow Less Greater", op -> of(7, op).in(2, 1, 4).in(3, 1)),
            each("Add Sub Mul Div Mod Max Min Pow", op -> of(14, op).in(I32, 2, 4).in(I32, 4)),
            each("Equal LessOrEqual GreaterOrEqual", op -> of(16, op).in(I64, 5, 4).in(I64, 4)),
            each("And Or Xor", op -> of(7, op).in(BOOL, 5, 4).in(BOOL, 4)),
            each("Max Min Sum Mean", op -> of(8, op).in(2, 3).in(3).in(2, 1)),
            each("Max Min Sum Mean", op -> of(13, op).in(2, 3)),
            each(reductions, op -> of(11, op, "axes", List.of(-1, 0), "keepdims", 0).in(2, 3, 4)),
            each(reductions, op -> of(18, op).in(2, 3, 4).ints(1)),
            each(reductions, op -> of(18, op, "keepdims", 0).in(2, 3)),
            each(reductions, op -> of(18, op).in(2, 0, 3).ints(1))
                .filter(c -> !c.op().endsWith("Mean")),
            each("ReduceSum ReduceMax ReduceL1 ReduceL2", op -> of(18, op).in(I32, 3, 4).ints(0)),
            each("ArgMax ArgMin", op -> of(11, op, "axis", -1, "keepdims", 0).in(I32, 4, 12)),
            each("ArgMax ArgMin", op -> of(13, op, "select_last_index", 1).in(I32, 12, 4)),
            each("Softmax LogSoftmax", op -> of(11, op).in(2, 3, 4)),
            each("Softmax LogSoftmax", op -> of(13, op).in(2, 3, 4)),
            each("Softmax LogSoftmax", op -> of(13, op, "axis", 1).in(2, 3, 4)))
        .flatMap(cases -> cases);
  }

  private static Stream<OperatorCase> rare() {
    Tensor lengths = Tensor.of(new long[] {4, 1, 3}, 3);
    return Stream.of(
            each("Acos Acosh Asin Asinh Atan Atanh Cosh Sinh", op -> of(9, op).in(4, 9)),
            each("Acosh Asinh Atan Atanh", op -> of(9, op).in(special())),
            each(
                "Affine ScaledTanh ParametricSoftplus",
                op -> of(9, op, "alpha", 0.3, "beta", 1.5).in(9)),
            Stream.of(
                of(9, "Scale", "scale", 3.0).in(5),
                of(9, "Shrink", "bias", 0.2, "lambd", 0.4).in(19),
                of(11, "Det").in(2, 4, 4),
                of(11, "Hardmax").in(2, 3, 4),
                of(13, "Hardmax", "axis", 1).in(2, 3, 4),
                of(13, "MeanVarianceNormalization").in(2, 3, 4, 2),
                of(13, "MeanVarianceNormalization", "axes", List.of(1)).in(2, 5),
                of(10, "ReverseSequence").in(4, 3, 2).in(lengths),
                of(10, "ReverseSequence", "batch_axis", 0, "time_axis", 1).in(3, 4).in(lengths),
                of(9, "Scatter").in(5).in(lengths).in(3),
                of(9, "DynamicSlice").in(4, 5).ints(1).ints(-1).ints(1)))
        .flatMap(cases -> cases);
  }

  private static Stream<OperatorCase> pointwise() {
    return Stream.of(
        of(7, "Not").in(BOOL, 6),
        of(7, "HardSigmoid", "alpha", 0.7, "beta", 0.1).in(9),
        of(20, "Gelu", "approximate", "tanh").in(9),
        of(24, "Swish").in(9),
        of(24, "Swish", "alpha", 1.7).in(9),
        of(13, "Mod", "fmod", 1).in(9).in(9),
        of(13, "Mod").in(I8, 9).scalar(I8, -7),
        of(15, "Pow").in(9).scalar(I64, 3),
        of(15, "Pow").in(I64, 9).scalar(F32, 1.5),
        of(15, "Pow").in(Tensor.of(new long[] {100_003}, 1)).scalar(F32, 2),
        of(9, "PRelu").in(2, 3, 4).weight(3, 1),
        of(9, "Where").in(BOOL, 3, 1).in(4).in(3, 4),
        of(7, "Clip", "min", -0.5, "max", 0.25).in(9),
        of(11, "Clip").in(9).skip().scalar(F32, 0.1),
        of(13, "Clip").in(9).scalar(F32, 1).scalar(F32, -1),
        of(13, "Clip").in(9).in().in(),
        of(13, "Clip").in(I8, 9).scalar(I8, -20).scalar(I8, 50),
        of(13, "IsNaN").in(special()),
        of(10, "IsInf").in(special()),
        of(10, "IsInf", "detect_negative", 0).in(special()),
        of(10, "IsInf", "detect_positive", 0).in(special()),
        of(10, "IsInf", "detect_positive", 0, "detect_negative", 0).in(special()),
        of(9, "Cast", "to", 6).in(9),
        of(19, "Cast", "to", 9).in(special()),
        of(15, "CastLike").in(U8, 9).in(1),
        of(13, "Dropout").in(9).scalar(F32, 0.5).scalar(BOOL, 0).outputs(2),
        of(13, "Constant", "value_floats", List.of(1.5, 2.0)),
        of(13, "Constant", "value_float", 1.5),
        of(13, "Constant", "value_ints", List.of(4, 5)),
        of(13, "Constant", "value_int", END),
        of(9, "ConstantOfShape").ints(2, 0, 3),
        of(9, "ConstantOfShape", "value", Tensor.of(new int[] {7}, 1)).ints(20, 30),
        of(15, "Shape", "start", -2, "end", 9).in(2, 3, 4),
        of(11, "Range").scalar(I32, 10).scalar(I32, -3).scalar(I32, -4),
        of(11, "Range").scalar(F32, 0.5).scalar(F32, 30).scalar(F32, 0.3),
        of(11, "Range").scalar(I64, 5).scalar(I64, 1).scalar(I64, 1),
        of(9, "EyeLike", "k", -1, "dtype", 7).in(4, 3));
  }

  private static Stream<OperatorCase> layout() {
    return Stream.of(
        of(7, "Reshape").in(2, 3, 4).ints(0, -1, 2),
        of(14, "Reshape", "allowzero", 1).in(0, 3, 4).ints(3, 4, 0),
        of(11, "Flatten", "axis", -1).in(2, 3, 4),
        of(11, "Flatten", "axis", 3).in(2, 3, 4),
        of(11, "Flatten", "axis", 0).in(2, 3),
        of(11, "Squeeze", "axes", List.of(-1)).in(1, 3, 1),
        of(13, "Squeeze").in(1, 3, 1).ints(0),
        of(13, "Squeeze").in(1, 3, 1).fixedSizes(),
        of(11, "Unsqueeze", "axes", List.of(-1, 0)).in(2, 3),
        of(13, "Unsqueeze").in(2, 3).ints(3, 1),
        of(13, "Transpose", "perm", List.of(1, 2, 0)).in(2, 3, 4),
        of(8, "Expand").in(3, 1).ints(2, 1, 4),
        of(13, "Expand").in(2, 3, 1).ints(3, 5),
        of(7, "Tile").in(2, 1, 3).ints(2, 3, 1),
        of(13, "Tile").in(2, 3).ints(0, 2),
        of(7, "DepthToSpace", "blocksize", 2).in(2, 8, 2, 3),
        of(13, "DepthToSpace", "blocksize", 2, "mode", "CRD").in(2, 8, 2, 3),
        of(13, "SpaceToDepth", "blocksize", 2).in(2, 3, 4, 6));
  }

  private static Stream<OperatorCase> slices() {
    return Stream.of(
        of(9, "Slice", "starts", List.of(1, -3), "ends", List.of(END, -1)).in(4, 5),
        of(13, "Slice").in(4, 5).ints(-1).ints(-END - 1).ints(-1).ints(-2),
        of(13, "Slice").in(4, 5).ints(-1, 2).ints(END, 3),
        of(13, "Slice").in(0, 5).ints(END).ints(-END).ints(0).ints(-1),
        of(7, "Split", "split", List.of(1, 4), "axis", 1).in(2, 5).outputs(2),
        of(13, "Split").in(6, 2).outputs(3),
        of(13, "Split", "axis", -1).in(2, 5).ints(2, 0, 3).outputs(3),
        of(18, "Split", "num_outputs", 3).in(7).outputs(3),
        of(11, "Concat", "axis", -1).in(2, 3).weight(2, 0).in(2, 1),
        of(7, "Pad", "pads", List.of(1, 0, 0, 2), "value", 1.5).in(2, 3),
        of(11, "Pad").in(I32, 4, 3).ints(-1, 2, 1, -1).scalar(I32, 9),
        of(13, "Pad").in(2, 3).ints(1, 0, 0, 2).in(),
        of(13, "Pad", "mode", "reflect").in(4, 5).ints(2, -1, 1, 2),
        of(18, "Pad", "mode", "edge").in(4, 5).ints(2, 3).skip().ints(-1),
        of(19, "Pad", "mode", "wrap").in(4, 5).ints(2, 1, 1, 3));
  }

  private static Stream<OperatorCase> indices() {
    Tensor pairs = Tensor.of(new long[] {0, -1, 2, 1, 1, 0}, 3, 2);
    return Stream.of(
        of(7, "Gather", "axis", 1).in(2, 3, 4).in(pairs),
        of(13, "Gather", "axis", -1).in(2, 3).scalar(I32, -1),
        of(13, "Gather").in(3, 2).ints(1),
        of(11, "GatherElements", "axis", 1).in(3, 4).in(pairs),
        of(11, "GatherND").in(3, 2, 4).constant(pairs),
        of(13, "GatherND", "batch_dims", 1).in(3, 3, 2).constant(pairs),
        of(11, "ScatterND").in(3, 2, 4).constant(pairs).in(3, 4),
        of(18, "ScatterND", "reduction", "max").in(3, 2).constant(pairs).in(3),
        of(13, "ScatterElements", "axis", 1).in(3, 4).in(pairs).in(3, 2),
        of(18, "ScatterElements", "reduction", "add").in(3, 4).in(pairs).in(3, 2),
        of(11, "OneHot", "axis", 1).in(pairs).scalar(I64, 3).floats(-1, 4),
        of(14, "Trilu").in(2, 3, 4),
        of(14, "Trilu", "upper", 0).in(3, 3).scalar(I64, 0x1p63),
        of(14, "Trilu", "upper", 0).in(I64, 4, 3).in(Tensor.of(new long[] {-1})));
  }

  private static Stream<OperatorCase> reductions() {
    return Stream.of(
        of(13, "ReduceSum", "noop_with_empty_axes", 1).in(2, 3),
        of(20, "ReduceMax").in(BOOL, 4, 2).ints(1),
        of(9, "TopK", "k", 2).in(3, 5).outputs(2),
        of(11, "TopK", "axis", 0, "largest", 0).in(I64, 12, 3).ints(5).outputs(2),
        of(11, "CumSum").in(3, 4).scalar(I32, -1),
        of(14, "CumSum", "exclusive", 1, "reverse", 1).in(I64, 3, 4).scalar(I64, 0));
  }

  private static Stream<OperatorCase> normalizations() {
    UnaryOperator<OperatorCase> statistics = c -> c.weight(3).weight(3).weight(3).weight(3);
    return Stream.of(
        statistics.apply(of(9, "BatchNormalization", "epsilon", 0.1).in(2, 3, 4, 3)),
        statistics.apply(of(15, "BatchNormalization").in(4, 3)),
        statistics.apply(of(15, "BatchNormalization", "training_mode", 1).in(2, 3, 4).outputs(3)),
        of(7, "BatchNormalization", "spatial", 0)
            .in(2, 3, 4)
            .weight(3, 4)
            .weight(3, 4)
            .weight(3, 4)
            .weight(3, 4),
        of(17, "LayerNormalization").in(2, 3, 4).weight(4),
        of(17, "LayerNormalization", "axis", 1).in(2, 3, 4).weight(3, 4).weight(3, 4).outputs(3),
        of(17, "LayerNormalization").in(2, 4, 4).weight(2, 1, 4).weight(2, 1, 4),
        of(23, "RMSNormalization", "axis", -2, "epsilon", 0.1).in(2, 3, 4).weight(3, 4),
        of(7, "InstanceNormalization").in(2, 3, 4, 3).weight(3).weight(3),
        of(21, "GroupNormalization", "num_groups", 2).in(2, 6, 3, 2).weight(6).weight(6),
        of(7, "LpNormalization").in(3, 4),
        of(7, "LpNormalization").in(special()),
        of(7, "LpNormalization", "p", 1, "axis", 0).in(Tensor.of(new float[] {0, 1, 0, -3}, 2, 2)),
        of(13, "LRN", "size", 3, "alpha", 0.5, "beta", 0.6, "bias", 2.0).in(2, 5, 3, 2));
  }

  private static OperatorCase einsum(String equation) {
    return of(12, "Einsum", "equation", equation);
  }

  private static Stream<OperatorCase> products() {
    return Stream.of(
        of(7, "MatMul").in(2, 1, 3, 4).in(5, 4, 2),
        of(13, "MatMul").in(4).in(2, 4, 3),
        of(13, "MatMul").in(2, 3, 4).weight(4),
        of(13, "MatMul").in(4).in(4),
        of(13, "MatMul").in(I64, 2, 3, 4).in(I64, 4, 5),
        of(7, "Gemm", "transB", 1).in(3, 4).weight(5, 4).weight(5),
        of(9, "Gemm", "alpha", 0.5, "beta", 2.0).in(3, 4).weight(4, 5).weight(1, 5),
        of(11, "Gemm", "transA", 1).in(4, 3).weight(4, 3).weight(3, 1),
        of(13, "Gemm", "transB", 1, "alpha", 3.0).in(3, 4).in(5, 4),
        of(13, "Gemm", "beta", 0.5).in(3, 4).in(4, 5).in(3, 5),
        einsum("bhqd, bhkd->bhqk").in(2, 3, 4, 5).in(2, 3, 6, 5),
        einsum("ij,jk,kl->li").in(2, 3).in(3, 4).in(4, 5),
        einsum("...ii->...i").in(2, 3, 3),
        einsum("kj,ai").in(2, 3).in(4, 5),
        einsum("i,i").in(I32, 4).in(I32, 4),
        einsum("...ij,...jk").in(2, 1, 3, 4).in(1, 5, 4, 2),
        einsum("abc,cd->").in(2, 3, 4).in(4, 2),
        einsum("ij->ji").in(2, 3));
  }

  private static Stream<OperatorCase> attention() {
    Tensor positions = Tensor.of(new long[] {0, 4, 2, 1, 1, 3}, 2, 3);
    Tensor mask = Tensor.of(new boolean[] {true, false, true, false, true, true}, 2, 3);
    Tensor blind = Tensor.of(new boolean[] {false, false, false, false, true, true}, 2, 3);
    UnaryOperator<OperatorCase> heads = c -> c.in(2, 2, 2, 4).in(2, 2, 3, 4).in(2, 2, 3, 4);
    UnaryOperator<OperatorCase> cached = c -> heads.apply(c).skip().skip().skip();
    return Stream.of(
        heads.apply(of(23, "Attention")).in(blind),
        heads.apply(of(24, "Attention", "is_causal", 1)).constant(blind),
        heads.apply(of(24, "Attention", "qk_matmul_output_mode", 3)).in(blind).outputs(4),
        heads.apply(of(23, "Attention", "qk_matmul_output_mode", 2)).in(2, 3).outputs(4),
        heads
            .apply(of(23, "Attention", "qk_matmul_output_mode", 1, "softcap", 0.7))
            .in(2, 3)
            .outputs(4),
        heads
            .apply(of(23, "Attention", "qk_matmul_output_mode", 2, "softcap", 0.7))
            .in(2, 3)
            .outputs(4),
        cached.apply(of(24, "Attention")).in(Tensor.of(new long[] {2, 0}, 2)),
        cached.apply(of(24, "Attention", "is_causal", 1)).in(Tensor.of(new long[] {3, 1}, 2)),
        of(23, "Attention").in(2, 4, 3, 8).in(2, 2, 5, 8).in(2, 2, 5, 6).in(3, 5),
        of(23, "Attention", "scale", 0.5).in(2, 2, 2, 4).in(2, 2, 3, 4).in(2, 2, 3, 4).in(mask),
        of(23, "Attention", "softcap", 0.7, "is_causal", 1, "q_num_heads", 2, "kv_num_heads", 1)
            .in(2, 3, 8)
            .in(2, 3, 4)
            .in(2, 3, 4),
        of(23, "Attention", "is_causal", 1, "qk_matmul_output_mode", 3)
            .in(2, 2, 3, 4)
            .in(2, 2, 3, 4)
            .in(2, 2, 3, 4)
            .skip()
            .in(2, 2, 5, 4)
            .in(2, 2, 5, 4)
            .outputs(4),
        of(23, "RotaryEmbedding").in(2, 2, 3, 8).weight(5, 4).weight(5, 4).in(positions),
        of(23, "RotaryEmbedding", "interleaved", 1, "num_heads", 2, "rotary_embedding_dim", 4)
            .in(2, 3, 16)
            .in(2, 3, 2)
            .in(2, 3, 2));
  }

  private static Stream<OperatorCase> quantized() {
    return Stream.of(
        of(10, "QuantizeLinear").in(3, 4).scalar(F32, 0.01),
        of(13, "QuantizeLinear", "axis", -2).in(2, 3, 3).floats(0.1f, 0.02f, 0.3f).weight(I8, 3),
        of(21, "QuantizeLinear", "output_dtype", 3).in(9).scalar(F32, 0.01),
        of(21, "QuantizeLinear", "block_size", 2).in(3, 5).weight(3, 3).weight(U8, 3, 3),
        of(10, "DequantizeLinear").in(U8, 3, 4).scalar(F32, 0.5).scalar(U8, 100),
        of(13, "DequantizeLinear", "axis", 0).in(I32, 3, 3).weight(3),
        of(21, "DequantizeLinear", "block_size", 2, "axis", 0).in(I8, 4, 3).weight(2, 3),
        of(11, "DynamicQuantizeLinear").in(5, 4).outputs(3),
        of(11, "DynamicQuantizeLinear").in(Tensor.zeros(F32, 4)).outputs(3),
        of(10, "MatMulInteger").in(U8, 2, 3, 4).weight(U8, 4, 5).weight(U8).weight(U8, 5),
        of(10, "MatMulInteger").in(U8, 4).weight(U8, 4, 5),
        of(10, "QLinearMatMul")
            .in(U8, 3, 4)
            .scalar(F32, 0.01)
            .scalar(U8, 120)
            .weight(U8, 4, 5)
            .weight(5)
            .weight(U8, 5)
            .scalar(F32, 3)
            .scalar(U8, 128),
        of(10, "ConvInteger", "pads", List.of(1, 0, 1, 2), "group", 2)
            .in(U8, 2, 4, 5, 4)
            .weight(U8, 2, 2, 3, 2)
            .weight(U8)
            .weight(U8),
        of(10, "QLinearConv", "auto_pad", "SAME_LOWER", "strides", List.of(2, 2))
            .in(U8, 2, 3, 5, 4)
            .scalar(F32, 0.01)
            .scalar(U8, 120)
            .weight(U8, 3, 3, 2, 2)
            .weight(3)
            .scalar(U8, 125)
            .scalar(F32, 5)
            .scalar(U8, 128)
            .constant(Tensor.of(new int[] {1000, -4000, 7}, 3)));
  }
}
