package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assembly;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Call;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.Movement;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.Op;
import dev.ingot.ir.op.Permutations;
import dev.ingot.ir.op.Pool;
import dev.ingot.ir.op.Product;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Resize;
import dev.ingot.ir.op.Sequence;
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

/** Spells one plain call in ONNX's operators. */
final class Spelling {
  private final Body body;
  private final Node node;
  private final Call call;

  Spelling(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
  }

  /** Writes all but the last operator, and returns that one. */
  Operator operator() {
    Op op = call.op();
    if (op instanceof Unary unary) {
      return unary(unary);
    }
    if (op instanceof Binary binary) {
      return binary(binary);
    }
    if (op instanceof Reduce) {
      return body.operator(camelCase(), in(0), body.integers(call.get(Attributes.AXES)));
    }
    if (op instanceof Convolution || op instanceof Pool || op instanceof Resize) {
      return new WindowSpelling(body, node).operator();
    }
    return switch (op.mnemonic()) {
      case "identity", "sync" -> of("Identity");
      case "where" -> of("Where");
      case "cast" -> of("Cast").with("to", Fields.code(node.type().element()));
      case "quantize" -> conversion("QuantizeLinear");
      case "dequantize" -> conversion("DequantizeLinear");
      case "dynamic_levels" -> levels();
      case "matmul" -> of("MatMul");
      case "matmul_integer" -> of("MatMulInteger");
      case "linear" -> linear();
      case "attention" -> attention();
      case "softmax", "log_softmax", "gather", "gather_elements", "concat" ->
          of(camelCase()).with("axis", call.get(Attributes.AXIS));
      case "layer_norm" -> layerNorm();
      case "rms_norm" -> rmsNorm();
      case "transpose" -> of("Transpose").with("perm", call.get(Movement.PERM));
      case "reshape" -> body.operator("Reshape", in(0), shape()).with("allowzero", true);
      case "expand" -> body.operator("Expand", in(0), shape());
      case "slice" -> slice();
      case "pad" -> pad();
      case "gather_nd" -> of("GatherND").with("batch_dims", call.get(Indexing.BATCH_AXES));
      case "scatter_nd" ->
          call.get(Indexing.UPDATE) == Indexing.Update.REPLACE
              ? of("ScatterND")
              : of("ScatterND").with("reduction", call.get(Indexing.UPDATE));
      case "cum_sum" -> body.operator("CumSum", in(0), index(call.get(Attributes.AXIS)));
      case "arg_sort" ->
          body.operator("TopK", in(0), body.size(call.get(Attributes.SIZE)))
              .with("axis", call.get(Attributes.AXIS))
              .with("largest", call.get(Sequence.DESCENDING))
              .secondResult();
      case "iota" ->
          body.operator(
              "Range",
              index(0),
              body.apply("Squeeze", body.size(call.get(Attributes.SIZE))),
              index(1));
      case "sizes" ->
          body.operator("Cast", body.sizes(call.get(Sequence.VALUES)))
              .with("to", Fields.code(node.type().element()));
      case "sigmoid_cross_entropy" ->
          body.operator("Sub", body.apply("Softplus", in(0)), of("Mul").result());
      case "squared_error" -> body.operator("Pow", of("Sub").result(), body.scalar(2));
      default -> throw lacking(node, op.mnemonic());
    };
  }

  static UnsupportedException lacking(Node node, String what) {
    return new UnsupportedException(node.place() + ": ONNX has no " + what);
  }

  /** Returns a scale or a zero point as ONNX has them: a scalar, or {@code length} elements. */
  static String vector(Body body, Node values, Optional<Dim> length) {
    List<Dim> shape = length.stream().toList();
    List<Dim> flat = values.type().elementCount().is(1) ? List.of() : shape;
    if (values.type().shape().equals(shape)) {
      return body.name(values);
    }
    if (values.isConstant() && shape.stream().allMatch(Dim::isConstant)) {
      Tensor reshaped = Call.reshape(flat).evaluate(List.of(values.load()));
      return body.constant(
          Call.of(Movement.EXPAND).with(Attributes.SHAPE, shape).evaluate(List.of(reshaped)));
    }
    return body.apply(
        "Expand", body.apply("Reshape", body.name(values), body.sizes(flat)), body.sizes(shape));
  }

  private Operator unary(Unary unary) {
    List<Float> parameters = unary.parameters().stream().map(call::get).toList();
    return switch (unary) {
      case SILU -> body.operator("Mul", in(0), body.apply("Sigmoid", in(0)));
      case GELU_TANH -> of("Gelu").with("approximate", "tanh");
      case HARDSWISH -> of("HardSwish");
      case HARDSIGMOID ->
          of("HardSigmoid").with("alpha", parameters.get(0)).with("beta", parameters.get(1));
      case LEAKY_RELU, ELU -> of(camelCase()).with("alpha", parameters.get(0));
      case CLIP ->
          body.operator(
              "Clip", in(0), body.scalar(parameters.get(0)), body.scalar(parameters.get(1)));
      default -> of(camelCase());
    };
  }

  private Operator binary(Binary binary) {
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
      case MOD -> node.type().element() == ElementType.F32 ? modulusOfFloats() : of("Mod");
      default -> of(camelCase());
    };
  }

  /** For floats, ONNX has only the remainder with the sign of the dividend. */
  private Operator modulusOfFloats() {
    String rest = of("Mod").with("fmod", true).result();
    String signs = body.apply("Mul", body.apply("Sign", rest), in(1));
    return body.operator(
        "Where", body.apply("Less", signs, body.scalar(0)), body.apply("Add", rest, in(1)), rest);
  }

  private Operator conversion(String type) {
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
    Operator operator =
        body.operator(
            type,
            in(0),
            vector(body, node.operand(1), length),
            vector(body, node.operand(2), length));
    return axes.isEmpty() ? operator : operator.with("axis", axes.get(0));
  }

  private Operator levels() {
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

  private Operator linear() {
    Operator product = body.operator("MatMul", in(0), body.apply("Transpose", in(1)));
    return has(2) ? body.operator("Add", product.result(), in(2)) : product;
  }

  private Operator attention() {
    String keys =
        body.operator("Transpose", in(1))
            .with("perm", Permutations.swapLast(node.type().rank()))
            .result();
    String scores =
        body.apply("Mul", body.apply("MatMul", in(0), keys), body.scalar(call.get(Product.SCALE)));
    String masked = scores;
    if (has(3)) {
      masked =
          node.operand(3).type().element() == ElementType.BOOL
              ? body.apply("Where", in(3), scores, body.scalar(call.get(Product.FILL)))
              : body.apply("Add", scores, in(3));
    }
    return body.operator("MatMul", body.apply("Softmax", masked), in(2));
  }

  private Operator layerNorm() {
    List<String> inputs =
        has(1)
            ? all()
            : List.of(in(0), vector(body, Node.literal(1), Optional.of(node.type().size(-1))));
    return body.operator("LayerNormalization", inputs)
        .with("epsilon", call.get(Normalization.EPSILON));
  }

  private Operator rmsNorm() {
    String mean =
        body.apply("ReduceMean", body.apply("Mul", in(0), in(0)), body.integers(List.of(-1)));
    String root =
        body.apply("Sqrt", body.apply("Add", mean, body.scalar(call.get(Normalization.EPSILON))));
    Operator quotient = body.operator("Div", in(0), root);
    return has(1) ? body.operator("Mul", quotient.result(), in(1)) : quotient;
  }

  /**
   * An end below zero would count from the back, so a backward slice is a forward one, reversed.
   */
  private Operator slice() {
    int step = call.get(Movement.STEP);
    Dim size = call.get(Attributes.SIZE);
    Dim start = call.get(Movement.START);
    Dim first = step > 0 ? start : start.plus(size.plus(-1).times(step));
    String axis = body.integers(List.of(call.get(Attributes.AXIS)));
    Operator forward =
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

  private Operator pad() {
    List<Dim> pads = call.get(Attributes.PADS);
    if (pads.isEmpty()) {
      return body.operator("Identity", in(0));
    }
    String fill = has(1) ? vector(body, node.operand(1), Optional.empty()) : "";
    return body.operator("Pad", in(0), body.sizes(pads), fill)
        .with("mode", call.get(Assembly.MODE));
  }

  private Operator of(String type) {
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
