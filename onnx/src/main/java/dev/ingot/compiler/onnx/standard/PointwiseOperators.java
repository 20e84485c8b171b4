package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attribute;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Composite;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Trigonometry;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.op.UnaryFunction;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Operators that compute each element from the elements at the same position. */
public final class PointwiseOperators {
  private enum Approximation {
    NONE,
    TANH
  }

  public static final List<Operator> ALL =
      List.of(
          unary("Abs", Unary.ABS),
          unary("Ceil", Unary.CEIL),
          unary("Cos", Unary.COS),
          unary("Elu", Unary.ELU),
          unary("Exp", Unary.EXP),
          unary("Floor", Unary.FLOOR),
          unary("HardSigmoid", Unary.HARDSIGMOID),
          unary("HardSwish", Unary.HARDSWISH),
          unary("LeakyRelu", Unary.LEAKY_RELU),
          unary("Log", Unary.LOG),
          unary("Mish", Unary.MISH),
          unary("Neg", Unary.NEG),
          unary("Not", Unary.NOT),
          unary("Reciprocal", Unary.RECIPROCAL),
          unary("Relu", Unary.RELU),
          unary("Round", Unary.ROUND),
          unary("Sigmoid", Unary.SIGMOID),
          unary("Sign", Unary.SIGN),
          unary("Sin", Unary.SIN),
          unary("Softplus", Unary.SOFTPLUS),
          unary("Softsign", Composite.SOFTSIGN),
          unary("Sqrt", Unary.SQRT),
          unary("Tan", Composite.TAN),
          unary("Tanh", Unary.TANH),
          unary("ThresholdedRelu", Composite.THRESHOLDED_RELU),
          function("Acos", Trigonometry.ACOS),
          function("Acosh", Trigonometry.ACOSH),
          function("Asin", Trigonometry.ASIN),
          function("Asinh", Trigonometry.ASINH),
          function("Atan", Trigonometry.ATAN),
          function("Atanh", Trigonometry.ATANH),
          function("Cosh", Trigonometry.COSH),
          function("Sinh", Trigonometry.SINH),
          Operator.of("Shrink", PointwiseOperators::shrink).attributes("bias lambd"),
          binary("Add", Binary.ADD),
          binary("Sub", Binary.SUB),
          binary("Mul", Binary.MUL),
          binary("Div", Binary.DIV),
          binary("And", Binary.AND),
          binary("Or", Binary.OR),
          binary("Xor", Binary.XOR),
          binary("Equal", Binary.EQUAL),
          binary("Less", Binary.LESS),
          binary("LessOrEqual", Binary.LESS_OR_EQUAL),
          binary("Greater", Binary.GREATER),
          binary("GreaterOrEqual", Binary.GREATER_OR_EQUAL),
          variadic("Max", Binary.MAX),
          variadic("Min", Binary.MIN),
          variadic("Sum", Binary.ADD),
          Operator.of("Mean", PointwiseOperators::mean).inputs(Operator.ANY_NUMBER),
          Operator.of("Mod", PointwiseOperators::mod).inputs(2).attributes("fmod"),
          Operator.of("Pow", PointwiseOperators::pow).inputs(2).attributes("axis broadcast"),
          Operator.of("PRelu", PointwiseOperators::prelu).inputs(2),
          Operator.of("Where", (node, ir) -> ir.call(OpCall.of(Conversion.WHERE), node.inputs()))
              .inputs(3),
          Operator.of("Clip", PointwiseOperators::clip).inputs(3).attributes("min max"),
          Operator.of("Erf", PointwiseOperators::erf),
          Operator.of("Celu", PointwiseOperators::celu).attributes("alpha"),
          Operator.of("Selu", (node, ir) -> selu(node, ir, "")).attributes("alpha gamma"),
          Operator.of("Gelu", PointwiseOperators::gelu).attributes("approximate"),
          Operator.of("Swish", (node, ir) -> swish(node, ir, 1)).attributes("alpha"),
          Operator.of("IsNaN", PointwiseOperators::isNaN),
          Operator.of("IsInf", PointwiseOperators::isInf)
              .attributes("detect_negative detect_positive"),
          Operator.ofValues("Identity", (node, ir) -> List.of(node.value(0))),
          Operator.ofMany("Dropout", PointwiseOperators::dropout)
              .inputs(3)
              .constants(1, 2)
              .attributes("ratio seed is_test"));

  private PointwiseOperators() {}

  /** The IR gives these ops the attributes and the defaults that ONNX does. */
  private static Operator unary(String name, UnaryFunction op) {
    Operator operator =
        Operator.of(
            name,
            (node, ir) -> {
              OpCall call = OpCall.of(op);
              for (Attribute<Float> parameter : op.parameters()) {
                call = call.with(parameter, node.real(parameter.name(), call.get(parameter)));
              }
              return ir.call(call, node.input(0));
            });
    for (Attribute<Float> parameter : op.parameters()) {
      operator = operator.attributes(parameter.name());
    }
    return operator;
  }

  private static Operator function(String name, Trigonometry op) {
    return Operator.of(name, (node, ir) -> ir.call(op, node.input(0)));
  }

  private static Node shrink(NodeContext node, Emitter ir) {
    ElementType element = node.input(0).type().element();
    Node x = element.isInteger() ? ir.cast(node.input(0), ElementType.F32) : node.input(0);
    float bound = node.real("lambd", 0.5f);
    float bias = node.real("bias", 0);
    Node above = ir.keepWhere(ir.call(Binary.GREATER, x, bound), ir.call(Binary.SUB, x, bias), 0);
    Node below = ir.call(Binary.LESS, x, -bound);
    return ir.cast(ir.call(Conversion.WHERE, below, ir.call(Binary.ADD, x, bias), above), element);
  }

  private static Operator binary(String name, Binary op) {
    return Operator.of(name, (node, ir) -> ir.call(op, node.input(0), secondOperand(node, ir)))
        .inputs(2)
        .attributes("axis broadcast");
  }

  /** Before opset 7, {@code axis} says where the second operand's axes start among the first's. */
  private static Node secondOperand(NodeContext node, Emitter ir) {
    Node b = node.input(1);
    if (!node.has("axis") || !node.flag("broadcast", false)) {
      return b;
    }
    int trailing = node.input(0).type().rank() - node.axis(0) - b.type().rank();
    node.check(trailing >= 0, "cannot broadcast from its axis on, as " + NodeContext.describe(b));
    return ir.reshape(b, Lists.concat(b.type().shape(), Collections.nCopies(trailing, Dim.ONE)));
  }

  private static Operator variadic(String name, Binary op) {
    return Operator.of(name, (node, ir) -> join(op, node, ir)).inputs(Operator.ANY_NUMBER);
  }

  private static Node join(Binary op, NodeContext node, Emitter ir) {
    return node.inputs().stream().reduce((a, b) -> ir.call(op, a, b)).orElseThrow();
  }

  private static Node mean(NodeContext node, Emitter ir) {
    return ir.call(Binary.DIV, join(Binary.ADD, node, ir), node.inputs().size());
  }

  private static Node mod(NodeContext node, Emitter ir) {
    return ir.call(
        node.flag("fmod", false) ? Binary.REM : Binary.MOD, node.input(0), node.input(1));
  }

  /** The result has the type of the base, whatever that of the exponent. */
  private static Node pow(NodeContext node, Emitter ir) {
    Node base = node.input(0);
    Node exponent = secondOperand(node, ir);
    ElementType result = base.type().element();
    boolean inFloats =
        !result.isFloat() && exponent.type().element().isFloat() && !isNatural(exponent, ir);
    ElementType element = inFloats ? exponent.type().element() : result;
    return ir.cast(ir.call(Binary.POW, ir.cast(base, element), ir.cast(exponent, element)), result);
  }

  private static boolean isNatural(Node x, Emitter ir) {
    return ir.known()
        .elements(x)
        .filter(all -> all.stream().allMatch(e -> e.isWhole() && e.numerator().isAtLeast(Dim.ZERO)))
        .isPresent();
  }

  /** Before opset 7, a vector of slopes has one for each channel. */
  private static Node prelu(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Node slope = node.input(1);
    boolean perChannel = node.opset() < 7 && slope.type().rank() == 1 && x.type().rank() > 1;
    return ir.call(Binary.PRELU, x, perChannel ? ir.along(slope, 1, x.type().rank()) : slope);
  }

  private static Node clip(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    Optional<Float> low = bound(node, ir, "min", 1, Float.NEGATIVE_INFINITY);
    Optional<Float> high = bound(node, ir, "max", 2, Float.POSITIVE_INFINITY);
    // An attribute is a float, so it holds the bounds of an f64 only if they were attributes.
    boolean boundsFit =
        x.type().element() == ElementType.F32
            || (x.type().element() == ElementType.F64 && node.inputCount() == 1);
    if (boundsFit && low.isPresent() && high.isPresent()) {
      // Where the bounds cross, the upper one wins.
      OpCall clip = Unary.CLIP.with(Math.min(low.get(), high.get()), high.get());
      return clip.attributes().isEmpty() ? x : ir.call(clip, x);
    }

    node.check(!node.has("min") && !node.has("max"), "takes only numbers as bounds of floats");
    Node raised =
        node.optionalInput(1)
            .map(min -> ir.call(Binary.MAX, x, ir.reshape(min, List.of())))
            .orElse(x);
    return node.optionalInput(2)
        .map(max -> ir.call(Binary.MIN, raised, ir.reshape(max, List.of())))
        .orElse(raised);
  }

  /** Returns a bound of Clip if it is a known number. Opset 11 made the attributes inputs. */
  private static Optional<Float> bound(
      NodeContext node, Emitter ir, String name, int input, float none) {
    Optional<Float> bound =
        node.optionalInput(input).isEmpty()
            ? Optional.of(node.real(name, none))
            : ir.known().constant(node.input(input)).map(known -> (float) node.number(input));
    return bound.filter(value -> !value.isNaN());
  }

  private static Node erf(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    return ir.cast(ir.call(Unary.ERF, ir.floats(x)), x.type().element());
  }

  private static Node celu(NodeContext node, Emitter ir) {
    float alpha = node.real("alpha", 1);
    return ir.call(
        Binary.MUL, ir.call(Unary.ELU, ir.call(Binary.DIV, node.input(0), alpha)), alpha);
  }

  /** The names of the attributes start with {@code prefix}. */
  public static Node selu(NodeContext node, Emitter ir, String prefix) {
    boolean rounded = node.opset() < 6;
    float alpha = node.real(prefix + "alpha", rounded ? 1.6732f : 1.6732632f);
    float gamma = node.real(prefix + "gamma", rounded ? 1.0507f : 1.050701f);
    return ir.call(Binary.MUL, ir.call(Unary.ELU.with(alpha), node.input(0)), gamma);
  }

  private static Node gelu(NodeContext node, Emitter ir) {
    boolean exact = node.choice("approximate", Approximation.NONE) == Approximation.NONE;
    return ir.call(exact ? Unary.GELU : Unary.GELU_TANH, node.input(0));
  }

  public static Node swish(NodeContext node, Emitter ir, float usualAlpha) {
    float alpha = node.real("alpha", usualAlpha);
    return ir.call(alpha == 1 ? OpCall.of(Unary.SILU) : Composite.SWISH.with(alpha), node.input(0));
  }

  private static Node isNaN(NodeContext node, Emitter ir) {
    return ir.call(Unary.NOT, ir.call(Binary.EQUAL, node.input(0), node.input(0)));
  }

  private static Node isInf(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    node.check(x.type().element().isFloat(), "expects floats, but " + NodeContext.describe(x));
    boolean negative = node.flag("detect_negative", true);
    if (node.flag("detect_positive", true)) {
      return ir.call(Binary.EQUAL, negative ? ir.call(Unary.ABS, x) : x, Double.POSITIVE_INFINITY);
    }
    return negative
        ? ir.call(Binary.EQUAL, x, Double.NEGATIVE_INFINITY)
        : ir.expand(ir.scalar(ElementType.BOOL, 0), x.type().shape());
  }

  /** Outside training nothing is dropped. The mask has the input's type before opset 10. */
  private static List<Node> dropout(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    boolean training = node.optionalInput(2).isPresent() && node.number(2) != 0;
    if (training && (node.optionalInput(1).isEmpty() || node.number(1) != 0)) {
      throw node.unsupported("in training mode");
    }
    Node kept = ir.scalar(node.opset() < 10 ? x.type().element() : ElementType.BOOL, 1);
    return List.of(x, ir.expand(kept, x.type().shape()));
  }
}
