package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.PendingNode;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Bitwise;
import dev.ingot.ir.op.Categorical;
import dev.ingot.ir.op.Compression;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Loss;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Placement;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Quantization;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sampling;
import dev.ingot.ir.op.Sequence;
import dev.ingot.ir.op.SizeGuard;
import dev.ingot.ir.op.SquareMatrix;
import dev.ingot.ir.op.Trigonometry;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.UnsupportedException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Emits one plain call in ONNX's operators. */
final class CallEmitter {
  private final Body body;
  private final Node node;
  private final OpCall call;

  CallEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
  }

  /** Writes all but the last operator, and returns that one. */
  PendingNode operator() {
    Op op = call.op();
    if (op instanceof Unary unary) {
      return unary(unary);
    }
    if (op instanceof Binary binary) {
      return binary(binary);
    }
    if (op instanceof Bitwise || op instanceof Categorical) {
      return new DiscreteEmitter(body, node).operator();
    }
    if (op instanceof Compression) {
      return new CompressedEmitter(body, node).operator();
    }
    if (op instanceof Reduce) {
      return body.operator(camelCase(), in(0), body.integers(call.get(Attributes.AXES)));
    }
    if (op instanceof Convolution || op instanceof Pool || op instanceof Resize) {
      return new WindowEmitter(body, node).operator();
    }
    if (op instanceof Conversion conversion) {
      return conversion(conversion);
    }
    if (op instanceof Matmul matmul) {
      return matmul(matmul);
    }
    if (op instanceof Normalization normalization) {
      return normalization(normalization);
    }
    if (op instanceof Movement movement) {
      return movement(movement);
    }
    if (op instanceof Indexing indexing) {
      return indexing(indexing);
    }
    if (op instanceof Sequence sequence) {
      return sequence(sequence);
    }
    if (op instanceof DataDependent dependent) {
      return new DataDependentEmitter(body, node).operator(dependent);
    }
    if (op instanceof Sampling sampling) {
      return new DataDependentEmitter(body, node).operator(sampling);
    }
    if (op instanceof Loss loss) {
      return loss(loss);
    }
    if (op == Assembly.CONCAT) {
      return alongAxis();
    }
    if (op == Assembly.PAD) {
      return pad();
    }
    if (op == Quantization.DYNAMIC_LEVELS) {
      return dynamicScale();
    }
    if (op == Placement.SYNC || op == SizeGuard.GUARD) {
      return body.operator("Identity", in(0));
    }
    if (op instanceof Trigonometry || op == SquareMatrix.DET) {
      return of(camelCase());
    }
    if (op == Assertion.ASSERT) {
      return assertion();
    }
    throw lacking();
  }

  /**
   * ONNX has no assertion, but a gather fails at an index out of range: the count of violations.
   */
  private PendingNode assertion() {
    String violated =
        body.operator("Cast", body.apply("Not", in(1)))
            .with("to", Fields.code(ElementType.I64))
            .result();
    String count = body.operator("ReduceSum", violated).with("keepdims", false).result();
    return body.operator(
        "Gather", body.apply("Unsqueeze", in(0), body.integers(List.of(0))), count);
  }

  private PendingNode conversion(Conversion op) {
    return switch (op) {
      case WHERE -> of("Where");
      case CAST -> of("Cast").with("to", Fields.code(node.type().element()));
      case QUANTIZE -> quantization("QuantizeLinear");
      case DEQUANTIZE -> quantization("DequantizeLinear");
      default -> throw lacking();
    };
  }

  private PendingNode matmul(Matmul op) {
    return switch (op) {
      case MATMUL -> of("MatMul");
      case MATMUL_INTEGER -> of("MatMulInteger");
      case LINEAR -> linear();

      default -> throw lacking();
    };
  }

  private PendingNode normalization(Normalization op) {
    return switch (op) {
      case SOFTMAX, LOG_SOFTMAX -> alongAxis();
      case LAYER_NORM -> layerNorm();
      case RMS_NORM -> rmsNorm();
      default -> throw lacking();
    };
  }

  private PendingNode movement(Movement op) {
    return switch (op) {
      case IDENTITY -> of("Identity");
      case TRANSPOSE -> of("Transpose").with("perm", call.get(Movement.PERM));
      case RESHAPE -> body.operator("Reshape", in(0), shape()).with("allowzero", true);
      case EXPAND -> body.operator("Expand", in(0), shape());
      case SLICE -> slice();
      default -> throw lacking();
    };
  }

  private PendingNode indexing(Indexing op) {
    return switch (op) {
      case GATHER, GATHER_ELEMENTS -> alongAxis();
      case GATHER_ND -> of("GatherND").with("batch_dims", call.get(Indexing.BATCH_AXES));
      case SCATTER_ND ->
          call.get(Indexing.UPDATE) == Indexing.Update.REPLACE
              ? of("ScatterND")
              : of("ScatterND").with("reduction", call.get(Indexing.UPDATE));
      default -> throw lacking();
    };
  }

  private PendingNode sequence(Sequence op) {
    return switch (op) {
      case CUM_SUM -> body.operator("CumSum", in(0), index(call.get(Attributes.AXIS)));
      case ARG_SORT ->
          body.operator("TopK", in(0), body.size(call.get(Attributes.SIZE)))
              .with("axis", call.get(Attributes.AXIS))
              .with("largest", call.get(Sequence.DESCENDING))
              .secondResult();
      case IOTA ->
          body.operator(
              "Range",
              index(0),
              body.apply("Squeeze", body.size(call.get(Attributes.SIZE))),
              index(1));
      case SIZES ->
          body.operator("Cast", body.sizes(call.get(Sequence.VALUES)))
              .with("to", Fields.code(node.type().element()));
      default -> throw lacking();
    };
  }

  private PendingNode loss(Loss op) {
    return switch (op) {
      case SIGMOID_CROSS_ENTROPY ->
          body.operator("Sub", body.apply("Softplus", in(0)), of("Mul").result());
      case SQUARED_ERROR -> body.operator("Pow", of("Sub").result(), body.scalar(2));
      default -> throw lacking();
    };
  }

  private PendingNode alongAxis() {
    return of(camelCase()).with("axis", call.get(Attributes.AXIS));
  }

  private UnsupportedException lacking() {
    return lacking(node, call.op().mnemonic());
  }

  static UnsupportedException lacking(Node node, String what) {
    return new UnsupportedException(node.place() + ": the export to ONNX supports no " + what);
  }

  /** Returns a scale or a zero point as ONNX has them: a scalar, or {@code length} elements. */
  static String vector(Body body, Node values, Optional<Dim> length) {
    List<Dim> shape = length.stream().toList();
    List<Dim> flat = values.type().elementCount().is(1) ? List.of() : shape;
    if (values.type().shape().equals(shape)) {
      return body.name(values);
    }
    if (values.isConstant() && shape.stream().allMatch(Dim::isConstant)) {
      Tensor reshaped = OpCall.reshape(flat).evaluate(List.of(values.load()));
      return body.constant(
          OpCall.of(Movement.EXPAND).with(Attributes.SHAPE, shape).evaluate(List.of(reshaped)));
    }
    return body.apply(
        "Expand", body.apply("Reshape", body.name(values), body.sizes(flat)), body.sizes(shape));
  }

  private PendingNode unary(Unary unary) {
    List<Float> parameters = unary.parameters().stream().map(call::get).toList();
    return switch (unary) {
      case SILU -> body.operator("Mul", in(0), body.apply("Sigmoid", in(0)));
      case GELU_TANH -> of("Gelu").with("approximate", "tanh");
      case HARDSWISH -> of("HardSwish");
      case ROUND_F16 -> rounding(ElementType.F16);
      case ROUND_BF16 -> rounding(ElementType.BF16);
      case HARDSIGMOID ->
          of("HardSigmoid").with("alpha", parameters.get(0)).with("beta", parameters.get(1));
      case LEAKY_RELU, ELU -> of(camelCase()).with("alpha", parameters.get(0));
      case CLIP ->
          body.operator(
              "Clip", in(0), body.scalar(parameters.get(0)), body.scalar(parameters.get(1)));
      default -> of(camelCase());
    };
  }

  private PendingNode rounding(ElementType half) {
    return body.operator("Cast", of("Cast").with("to", Fields.code(half)).result())
        .with("to", Fields.code(ElementType.F32));
  }

  private PendingNode binary(Binary binary) {
    return switch (binary) {
      case PRELU -> of("PRelu");
      case GATE -> {
        String zero =
            body.operator("Cast", body.scalar(0))
                .with("to", Fields.code(node.type().element()))
                .result();
        yield body.operator("Where", body.apply("LessOrEqual", in(1), zero), zero, in(0));
      }
      case REM -> of("Mod").with("fmod", true);
      case MOD -> node.type().element().isFloat() ? modulusOfFloats() : of("Mod");
      default -> of(camelCase());
    };
  }

  /** For floats, ONNX has only the remainder with the sign of the dividend. */
  private PendingNode modulusOfFloats() {
    String rest = of("Mod").with("fmod", true).result();
    String signs = body.apply("Mul", body.apply("Sign", rest), in(1));
    return body.operator(
        "Where", body.apply("Less", signs, body.scalar(0)), body.apply("Add", rest, in(1)), rest);
  }

  private PendingNode quantization(String type) {
    int rank = node.type().rank();
    List<Integer> axes =
        IntStream.range(0, rank)
            .filter(
                axis ->
                    Stream.of(node.operand(1), node.operand(2))
                        .anyMatch(
                            operand -> !Dim.toRank(operand.type().shape(), rank).get(axis).is(1)))
            .boxed()
            .toList();
    if (axes.size() > 1) {
      throw lacking(node, "scale that varies along several axes");
    }
    Optional<Dim> length = axes.stream().findFirst().map(node.type()::size);
    PendingNode operator =
        body.operator(
            type,
            in(0),
            vector(body, node.operand(1), length),
            vector(body, node.operand(2), length));
    return axes.isEmpty() ? operator : operator.with("axis", axes.get(0));
  }

  private PendingNode dynamicScale() {
    List<String> results = of("DynamicQuantizeLinear").results(3);
    String zero =
        body.operator("Cast", results.get(2)).with("to", Fields.code(ElementType.F32)).result();
    String axes = body.integers(List.of(0));
    return body.operator(
            "Concat",
            body.apply("Unsqueeze", results.get(1), axes),
            body.apply("Unsqueeze", zero, axes))
        .with("axis", 0);
  }

  private PendingNode linear() {
    PendingNode matmul = body.operator("MatMul", in(0), body.apply("Transpose", in(1)));
    return has(2) ? body.operator("Add", matmul.result(), in(2)) : matmul;
  }

  private PendingNode layerNorm() {
    List<String> inputs =
        has(1)
            ? all()
            : List.of(
                in(0),
                vector(
                    body,
                    Node.constant(Tensor.scalar(1).cast(node.type().element())),
                    Optional.of(node.type().size(-1))));
    return body.operator("LayerNormalization", inputs)
        .with("epsilon", call.get(Normalization.EPSILON));
  }

  private PendingNode rmsNorm() {
    String mean =
        body.apply("ReduceMean", body.apply("Mul", in(0), in(0)), body.integers(List.of(-1)));
    String root =
        body.apply("Sqrt", body.apply("Add", mean, body.scalar(call.get(Normalization.EPSILON))));
    PendingNode quotient = body.operator("Div", in(0), root);
    return has(1) ? body.operator("Mul", quotient.result(), in(1)) : quotient;
  }

  /**
   * An end below zero would count from the back, so a backward slice is a forward one, reversed.
   */
  private PendingNode slice() {
    int step = call.get(Movement.STEP);
    Dim size = call.get(Attributes.SIZE);
    Dim start = call.get(Movement.START);
    Dim first = step > 0 ? start : start.plus(size.plus(-1).times(step));
    String axis = body.integers(List.of(call.get(Attributes.AXIS)));
    PendingNode forward =
        body.operator(
            "Slice",
            in(0),
            body.size(first),
            body.size(first.plus(size.times(Math.abs(step)))),
            axis,
            body.integers(List.of(Math.abs(step))));
    if (step > 0) {
      return forward;
    }
    String back = body.integers(List.of(-1));
    return body.operator(
        "Slice", forward.result(), back, body.integers(List.of(Long.MIN_VALUE)), axis, back);
  }

  private PendingNode pad() {
    List<Dim> pads = call.get(Attributes.PADS);
    if (pads.isEmpty()) {
      return body.operator("Identity", in(0));
    }
    String fill = has(1) ? vector(body, node.operand(1), Optional.empty()) : "";
    return body.operator("Pad", in(0), body.sizes(pads), fill)
        .with("mode", call.get(Assembly.MODE));
  }

  private PendingNode of(String type) {
    return body.operator(type, all());
  }

  private List<String> all() {
    return node.operands().stream().map(body::name).toList();
  }

  private String in(int operand) {
    return body.name(node.operand(operand));
  }

  private boolean has(int operand) {
    return operand < node.operands().size();
  }

  private String shape() {
    return body.sizes(node.type().shape());
  }

  private String index(long value) {
    return body.constant(Tensor.of(new long[] {value}));
  }

  private String camelCase() {
    return Stream.of(call.op().mnemonic().split("_"))
        .map(word -> word.substring(0, 1).toUpperCase(Locale.ROOT) + word.substring(1))
        .collect(Collectors.joining());
  }
}
