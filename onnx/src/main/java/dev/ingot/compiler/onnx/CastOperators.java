package dev.ingot.compiler.onnx;

import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Bitwise;
import dev.ingot.tensor.ElementType;
import java.util.List;
import java.util.Optional;

/** Operators that change a tensor's element type, or work on its bits. */
final class CastOperators {
  private enum Direction {
    LEFT,
    RIGHT
  }

  // The attributes beside "to" concern only 8-bit floats.
  private static final Operator CAST =
      Operator.ofValues(
              "Cast", (node, ir) -> convert(node, ir, DataType.of(node.integer("to")).element()))
          .since(6)
          .attributes("to saturate round_mode");

  private static final Operator CAST_LIKE =
      Operator.ofValues("CastLike", (node, ir) -> convert(node, ir, single(node, 1).declared()))
          .inputs(2)
          .typeOnly(1)
          .attributes("saturate round_mode");

  static final List<Operator> ALL =
      List.of(
          CAST,
          CAST_LIKE,
          bitwise("BitwiseAnd", Bitwise.BIT_AND),
          bitwise("BitwiseOr", Bitwise.BIT_OR),
          bitwise("BitwiseXor", Bitwise.BIT_XOR),
          Operator.of("BitwiseNot", CastOperators::not),
          Operator.of("BitShift", CastOperators::shift).inputs(2).attributes("direction"));

  private CastOperators() {}

  /**
   * Gives the {@code f32} results of an operator the 16-bit type that the model means, if its first
   * float input has one. Only a later cast and the model's outputs depend on it.
   */
  static List<OnnxValue> declare(
      Operator operator, List<Optional<OnnxValue>> inputs, List<OnnxValue> results) {
    Optional<ElementType> half =
        inputs.stream()
            .flatMap(Optional::stream)
            .filter(OnnxValue.Single.class::isInstance)
            .map(input -> ((OnnxValue.Single) input).declared())
            .filter(ElementType::isFloat)
            .findFirst()
            .filter(ElementType::isHalf);
    if (half.isEmpty() || operator.equals(CAST) || operator.equals(CAST_LIKE)) {
      return results;
    }
    return results.stream()
        .map(
            result ->
                result instanceof OnnxValue.Single single && single.declared() == ElementType.F32
                    ? new OnnxValue.Single(single.node(), half.get())
                    : result)
        .toList();
  }

  private static OnnxValue.Single single(Use node, int index) {
    return node.value(index) instanceof OnnxValue.Single single
        ? single
        : new OnnxValue.Single(node.input(index));
  }

  private static List<OnnxValue> convert(Use node, Emitter ir, ElementType type) {
    OnnxValue.Single x = single(node, 0);
    if ((x.declared() == ElementType.STRING) != (type == ElementType.STRING)) {
      throw node.unsupported("from " + x.declared() + " to " + type);
    }
    return List.of(ir.convert(x, type));
  }

  private static Operator bitwise(String name, Bitwise op) {
    return Operator.of(name, (node, ir) -> ir.call(op, node.input(0), node.input(1))).inputs(2);
  }

  private static Node not(Use node, Emitter ir) {
    Node x = node.input(0);
    return ir.call(Bitwise.BIT_XOR, x, ir.scalar(x.type().element(), -1));
  }

  private static Node shift(Use node, Emitter ir) {
    node.check(node.has("direction"), "needs the attribute direction");
    boolean left = node.choice("direction", Direction.LEFT) == Direction.LEFT;
    return ir.call(left ? Bitwise.SHIFT_LEFT : Bitwise.SHIFT_RIGHT, node.input(0), node.input(1));
  }
}
