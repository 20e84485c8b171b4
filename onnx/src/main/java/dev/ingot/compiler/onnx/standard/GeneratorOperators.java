package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.proto.AttributeProto;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.compiler.onnx.proto.TensorProto;
import dev.ingot.compiler.onnx.shape.Fraction;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import dev.ingot.tensor.Tensor;
import java.util.List;
import java.util.Optional;

/** Operators that make a tensor from attributes and sizes alone. */
public final class GeneratorOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.ofValues("Constant", (node, ir) -> declared(node, constant(node, ir)))
              .inputs(0)
              .attributes("value value_float value_floats value_int value_ints")
              .attributes("value_string value_strings sparse_value"),
          Operator.ofValues(
                  "ConstantOfShape", (node, ir) -> declared(node, constantOfShape(node, ir)))
              .attributes("value"),
          Operator.of("Shape", GeneratorOperators::shape).typeOnly(0).attributes("start end"),
          Operator.of("Size", GeneratorOperators::size).typeOnly(0),
          Operator.of("Range", GeneratorOperators::range).inputs(3).attributes("stash_type"),
          Operator.of("EyeLike", GeneratorOperators::eyeLike).typeOnly(0).attributes("dtype k"));

  private GeneratorOperators() {}

  /** Gives a result the type that the attribute {@code value} has in the model. */
  private static List<OnnxValue> declared(NodeContext node, Node result) {
    return List.of(
        new OnnxValue.Single(
            result,
            node.data("value")
                .map(value -> value.type().element())
                .orElse(result.type().element())));
  }

  private static Node constant(NodeContext node, Emitter ir) {
    if (node.has("sparse_value")) {
      throw node.unsupported("of a sparse tensor");
    }
    if (node.has("value_string")) {
      return Node.constant(Tensor.of(new String[] {node.text("value_string", "")}));
    }
    if (node.has("value_float")) {
      return Node.literal(node.real("value_float", 0));
    }
    return node.data("value")
        .map(TensorProto::toConstant)
        .or(
            () ->
                node.attribute("value_int", AttributeProto.Int.class, "an integer")
                    .map(value -> ir.scalar(ElementType.I64, Dim.of(value.value()))))
        .or(() -> node.integers("value_ints").map(GeneratorOperators::integers))
        .or(() -> node.reals("value_floats").map(GeneratorOperators::floats))
        .or(
            () ->
                node.texts("value_strings")
                    .map(all -> Node.constant(Tensor.of(all.toArray(String[]::new), all.size()))))
        .orElseThrow(() -> node.invalid("needs a value"));
  }

  private static Node integers(List<Long> values) {
    return Node.constant(Tensor.of(values.stream().mapToLong(v -> v).toArray(), values.size()));
  }

  static Node floats(List<Float> values) {
    Tensor tensor = Tensor.zeros(ElementType.F32, values.size());
    for (int i = 0; i < values.size(); i++) {
      tensor.setDouble(i, values.get(i));
    }
    return Node.constant(tensor);
  }

  private static Node constantOfShape(NodeContext node, Emitter ir) {
    Node value = node.data("value").map(TensorProto::toConstant).orElseGet(() -> Node.literal(0));
    node.check(value.type().elementCount().is(1), "expects one value, but has " + value.type());
    return ir.expand(Node.constant(value.load().reshape()), ir.computed().sizes(node, 0));
  }

  private static Node shape(NodeContext node, Emitter ir) {
    List<Dim> shape = node.input(0).type().shape();
    shape.forEach(ir.algebra()::assumeNatural);
    int start = clampedAxis(node, "start", 0, shape.size());
    int end = clampedAxis(node, "end", shape.size(), shape.size());
    return ir.vector(shape.subList(start, Math.max(start, end)));
  }

  private static int clampedAxis(NodeContext node, String name, long fallback, int rank) {
    long axis = node.wide(name, fallback);
    return (int) Math.min(Math.max(axis < 0 ? axis + rank : axis, 0), rank);
  }

  private static Node size(NodeContext node, Emitter ir) {
    Dim count = node.input(0).type().elementCount();
    return ir.scalar(ElementType.I64, ir.algebra().assumeNatural(count));
  }

  private static Node range(NodeContext node, Emitter ir) {
    Node start = ir.reshape(node.input(0), List.of());
    Node limit = ir.reshape(node.input(1), List.of());
    Node delta = ir.reshape(node.input(2), List.of());
    Dim count = ir.algebra().positivePart(rangeLength(node, ir, ir.sub(limit, start), delta));
    Node steps = ir.cast(ir.iota(count), start.type().element());
    Node offsets = isNumber(delta, 1, ir) ? steps : ir.mul(steps, delta);
    return isNumber(start, 0, ir) ? offsets : ir.add(offsets, start);
  }

  private static Dim rangeLength(NodeContext node, Emitter ir, Node span, Node delta) {
    node.check(!isNumber(node.input(2), 0, ir), "expects a delta other than 0");
    Optional<Tensor> known = ir.known().constant(span);
    if (span.type().element().isFloat() && known.isPresent() && ir.known().isFixed(delta)) {
      return Dim.of((long) Math.ceil(known.get().getDouble(0) / node.number(2)));
    }
    List<Fraction> given =
        node.inputs().stream()
            .flatMap(x -> ir.known().elements(x).stream())
            .flatMap(List::stream)
            .toList();
    return Optional.of(given)
        .filter(all -> all.size() == 3)
        .flatMap(all -> ir.algebra().divide(all.get(1).minus(all.get(0)), all.get(2)))
        .map(Fraction::ceil)
        .orElseGet(() -> ir.computedSize(stepCount(ir, span, delta)));
  }

  /**
   * Computes how many steps of {@code delta} start within {@code span}, where both have either
   * sign. Floats are divided in doubles, as ONNX Runtime does, since 0.3f / 0.1f rounds to 3.
   */
  static Node stepCount(Emitter ir, Node span, Node delta) {
    Node steps =
        span.type().element().isInteger()
            ? ir.div(ir.add(span, ir.sub(delta, ir.call(Unary.SIGN, delta))), delta)
            : ir.call(
                Unary.CEIL,
                ir.div(ir.cast(span, ElementType.F64), ir.cast(delta, ElementType.F64)));
    return ir.call(Binary.MAX, steps, 0);
  }

  private static boolean isNumber(Node scalar, double number, Emitter ir) {
    return ir.known().constant(scalar).filter(value -> value.getDouble(0) == number).isPresent();
  }

  private static Node eyeLike(NodeContext node, Emitter ir) {
    TensorType type = node.input(0).type();
    node.check(type.rank() == 2, "expects a matrix, but " + NodeContext.describe(node.input(0)));
    Node diagonal =
        ir.call(Binary.ADD, ir.unsqueeze(ir.iota(type.size(0)), 1), node.integer("k", 0));
    return ir.cast(
        ir.call(Binary.EQUAL, ir.iota(type.size(1)), diagonal),
        node.has("dtype") ? ir.element(DataType.of(node.integer("dtype"))) : type.element());
  }
}
