package dev.ingot.compiler.onnx;

import static dev.ingot.tensor.ElementType.BOOL;
import static dev.ingot.tensor.ElementType.F32;
import static dev.ingot.tensor.ElementType.I32;
import static dev.ingot.tensor.ElementType.I8;
import static dev.ingot.tensor.ElementType.U8;

import dev.ingot.compiler.onnx.model.Domains;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Uses of ONNX Runtime's own operators. */
final class ContribCases {
  private static final Tensor IDS = Tensor.of(new int[] {3, 0, 6, 1, 1, 5}, 2, 3);
  private static final Tensor FLAGS = Tensor.of(new int[] {1, 1, 1, 1, 1, 0}, 2, 3);

  private ContribCases() {}

  static Stream<OperatorCase> all() {
    return Stream.of(floats(), encoders(), decoders(), levels(), products())
        .flatMap(cases -> cases);
  }

  /** Without VNNI, ONNX Runtime saturates some operators' sums of larger weights. */
  private static Tensor sevenBits(long... shape) {
    return new RandomTensors(3).uniform(-63, 63, shape).cast(I8);
  }

  private static OperatorCase of(String op, Object... attributes) {
    return OperatorCase.of(17, Domains.CONTRIB + op, attributes);
  }

  private static Stream<OperatorCase> floats() {
    return Stream.of(
        of("Gelu").in(3, 4),
        of("BiasGelu").in(3, 4).weight(4),
        of("FastGelu").in(3, 4).weight(4),
        of("QuickGelu").in(3, 4),
        of("FusedConv", "activation", "Relu")
            .in(1, 2, 4, 4)
            .weight(3, 2, 3, 3)
            .skip()
            .in(1, 3, 2, 2),
        of("FusedConv", "activation", "Clip", "activation_params", List.of(-0.5, 1.0))
            .in(1, 2, 4, 4)
            .weight(3, 2, 1, 1)
            .weight(3),
        of("FusedGemm", "activation", "LeakyRelu", "activation_alpha", 0.2, "transB", 1)
            .in(3, 4)
            .weight(5, 4)
            .weight(5),
        of("FusedGemm", "activation", "Selu", "activation_alpha", 1.5, "activation_gamma", 0.7)
            .in(3, 4)
            .weight(4, 5),
        of("FusedMatMul", "alpha", 0.5, "transB", 1).in(2, 3, 4).in(2, 5, 4),
        of("FusedMatMul", "transBatchA", 1, "transA", 1, "transBatchB", 1)
            .in(4, 2, 3, 5)
            .in(4, 2, 3, 6),
        of("TransposeMatMul", "transA", 1).in(4, 3).in(4, 2),
        of("CDist", "metric", "euclidean").in(3, 4).weight(5, 4),
        of("Inverse").in(2, 3, 3),
        of("ExpandDims").in(3, 4).scalar(I32, -1),
        of("Trilu", "upper", 0).in(3, 4),
        of("GatherND").in(3, 4).constant(Tensor.of(new long[] {2, 0}, 2, 1)).fixedSizes());
  }

  private static OperatorCase attention(Object... attributes) {
    Object[] all = Stream.concat(Stream.of("num_heads", 2), Stream.of(attributes)).toArray();
    return of("Attention", all).in(2, 3, 4).weight(F32, 4, 12).weight(12);
  }

  private static Stream<OperatorCase> encoders() {
    return Stream.of(
        attention(),
        attention("scale", 0.3, "mask_filter_value", -2.0).in(FLAGS).skip().in(1, 2, 3, 3),
        attention().in(Tensor.of(new int[] {3, 1}, 2)),
        attention().in(Tensor.of(new int[] {3, 2, 1, 0}, 4)).fixedSizes(),
        attention()
            .in(
                Tensor.of(
                    new int[] {1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 1, 1, 0, 0, 1, 1, 0, 1}, 2, 3, 3)),
        attention("unidirectional", 1).skip().in(2, 2, 2, 5, 2).outputs(2),
        attention("qkv_hidden_sizes", List.of(2, 2, 8)),
        of("QAttention", "num_heads", 2)
            .in(U8, 2, 3, 4)
            .constant(sevenBits(4, 12))
            .weight(12)
            .scalar(F32, 0.01)
            .scalar(F32, 0.005)
            .in(FLAGS)
            .scalar(U8, 120)
            .scalar(I8, 0),
        of("SkipLayerNormalization").in(2, 3, 8).in(2, 3, 8).weight(8),
        of("SkipLayerNormalization", "epsilon", 0.1)
            .in(2, 3, 8)
            .in(3, 8)
            .weight(8)
            .weight(8)
            .weight(8),
        embedding("EmbedLayerNormalization", F32).outputs(3),
        embedding("EmbedLayerNormalization", F32).in(FLAGS).outputs(2),
        levels(levels(embedding("QEmbedLayerNormalization", U8), F32, 0.01), U8, 100).outputs(2));
  }

  private static Stream<OperatorCase> decoders() {
    Tensor positions = Tensor.of(new long[] {4, 5, 6, 0, 2, 1}, 2, 3);
    return Stream.of(
        grouped(2, 3, 0),
        grouped(2, 1, 5, "softcap", 0.7, "scale", 0.4),
        grouped(1, 3, 5, "local_window_size", 2),
        grouped(2, 3, 0, "smooth_softmax", 1),
        grouped(2, 3, 0).skip().skip().skip().in(2, 1, 3, 3).weight(4),
        grouped(1, 3, 5, "do_rotary", 1).weight(9, 8).weight(9, 8),
        grouped(2, 1, 5, "do_rotary", 1)
            .weight(9, 8)
            .weight(9, 8)
            .in(Tensor.of(new long[] {7, 2}, 2, 1)),
        grouped(2, 3, 0, "do_rotary", 1, "rotary_interleaved", 1)
            .weight(9, 8)
            .weight(9, 8)
            .in(positions),
        cached(
            of("GroupQueryAttention", "num_heads", 4, "kv_num_heads", 2)
                .in(1, 2, 128)
                .skip()
                .skip(),
            1,
            2,
            3),
        multiHead(6).weight(22).in(FLAGS).in(1, 2, 3, 3),
        multiHead(8, "unidirectional", 1)
            .skip()
            .skip()
            .skip()
            .in(2, 2, 5, 4)
            .in(2, 2, 5, 4)
            .outputs(3),
        of("MultiHeadAttention", "num_heads", 2, "scale", 0.3)
            .in(2, 3, 8)
            .in(2, 2, 5, 4)
            .in(2, 2, 5, 4)
            .weight(24),
        of("RotaryEmbedding").in(2, 3, 16).in(positions).weight(9, 4).weight(9, 4),
        of("RotaryEmbedding", "interleaved", 1).in(2, 2, 3, 8).ints(2).weight(9, 4).weight(9, 4),
        of("RotaryEmbedding", "num_heads", 2, "rotary_embedding_dim", 4, "scale", 0.5)
            .in(2, 3, 16)
            .in(positions)
            .weight(9, 2)
            .weight(9, 2),
        OperatorCase.of(17, "SimplifiedLayerNormalization", "epsilon", 0.1)
            .in(2, 3, 8)
            .weight(8)
            .outputs(2),
        of("SkipSimplifiedLayerNormalization").in(2, 3, 8).in(2, 3, 8).weight(8).weight(8));
  }

  /** Returns four heads of queries over two of keys and values, each 16 wide. */
  private static OperatorCase grouped(int batch, int tokens, int past, Object... attributes) {
    Object[] all =
        Stream.concat(Stream.of("num_heads", 4, "kv_num_heads", 2), Stream.of(attributes))
            .toArray();
    return cached(
        of("GroupQueryAttention", all)
            .in(batch, tokens, 64)
            .in(batch, tokens, 32)
            .in(batch, tokens, 32),
        batch,
        tokens,
        past);
  }

  private static OperatorCase cached(OperatorCase use, int batch, int tokens, int past) {
    int[] last = IntStream.range(0, batch).map(row -> past + tokens - 1).toArray();
    return use.in(batch, 2, past, 16)
        .in(batch, 2, past, 16)
        .in(Tensor.of(last, batch))
        .in(Tensor.of(new int[] {past + tokens}, 1))
        .outputs(3);
  }

  private static OperatorCase multiHead(int values, Object... attributes) {
    Object[] all = Stream.concat(Stream.of("num_heads", 2), Stream.of(attributes)).toArray();
    return of("MultiHeadAttention", all).in(2, 3, 8).in(2, 3, 8).in(2, 3, values);
  }

  private static OperatorCase embedding(String op, ElementType element) {
    return of(op)
        .in(IDS)
        .in(FLAGS)
        .weight(element, 7, 8)
        .weight(element, 5, 8)
        .weight(element, 2, 8)
        .weight(element, 8)
        .weight(element, 8)
        .in(FLAGS);
  }

  /** Adds a scale or a zero point for each of an embedding's five tensors. */
  private static OperatorCase levels(OperatorCase use, ElementType element, double first) {
    IntStream.range(0, 5).forEach(i -> use.scalar(element, first * (1 + i / 10.0)));
    return use;
  }

  private static Stream<OperatorCase> levels() {
    List<Integer> window = List.of(3, 3);
    return Stream.of(
        of("QuantizeLinear").in(3, 4).levels(0.013, U8, 120),
        of("DequantizeLinear").in(I8, 3, 4).levels(0.013, I8, -3),
        bytes(bytes(of("QLinearAdd"), 3, 4).in(U8, 4).levels(0.0217, U8, 9)),
        bytes(bytes(of("QLinearMul"), 3, 4).in(U8, 3, 1).levels(0.0117, U8, 99)),
        bytes(bytes(of("QLinearSigmoid"), 3, 4)),
        bytes(bytes(of("QLinearLeakyRelu", "alpha", 0.3), 3, 4)),
        bytes(of("QLinearSoftmax", "opset", 13, "axis", 0), 3, 4).levels(1 / 256.0, U8, 0),
        bytes(bytes(of("QLinearAveragePool", "kernel_shape", window), 1, 2, 5, 4)),
        bytes(bytes(of("QLinearGlobalAveragePool", "channels_last", 1), 2, 3, 5, 4)),
        bytes(bytes(of("QLinearWhere").in(BOOL, 3, 4), 3, 4).in(U8, 4).levels(0.0217, U8, 9)),
        bytes(bytes(of("QLinearConcat", "axis", -1)), 3, 4).in(U8, 3, 2).levels(0.0217, U8, 9),
        of("NhwcMaxPool", "kernel_shape", window).in(U8, 1, 5, 4, 2));
  }

  /** Adds an input of bytes with its scale and zero point, or without a shape just those two. */
  private static OperatorCase bytes(OperatorCase use, long... shape) {
    return shape.length == 0
        ? use.levels(0.0311, U8, 110)
        : use.in(U8, shape).levels(0.0173, U8, 131);
  }

  private static Stream<OperatorCase> products() {
    Tensor zeros = Tensor.zeros(I8, 2);
    return Stream.of(
        bytes(
            bytes(of("QLinearConv", "channels_last", 1), 1, 4, 5, 2)
                .weight(I8, 3, 2, 2, 2)
                .levels(0.004, I8, 0)),
        bytes(
            bytes(of("QGemm", "transB", 1, "alpha", 0.5), 3, 4)
                .weight(I8, 2, 4)
                .floats(0.01f, 0.02f)
                .constant(zeros)
                .constant(Tensor.of(new int[] {900, -700}, 2))),
        bytes(of("QGemm", "transA", 1), 4, 3).weight(U8, 4, 2).levels(0.01, U8, 127),
        of("MatMulIntegerToFloat")
            .in(U8, 2, 3, 4)
            .constant(sevenBits(4, 2))
            .floats(0.02f)
            .floats(0.01f, 0.03f)
            .scalar(U8, 100)
            .constant(zeros)
            .weight(2),
        of("DynamicQuantizeMatMul").in(2, 3, 4).weight(I8, 4, 5).levels(0.01, I8, 2).weight(5),
        of("DynamicQuantizeLSTM", "hidden_size", 4, "direction", "bidirectional")
            .in(5, 3, 2)
            .weight(I8, 2, 2, 16)
            .weight(I8, 2, 4, 16)
            .weight(F32, 2, 32)
            .skip()
            .skip()
            .skip()
            .skip()
            .floats(0.01f, 0.005f)
            .constant(zeros)
            .floats(0.004f, 0.008f)
            .constant(zeros)
            .outputs(3)
            .roundedByOracle());
  }
}
