package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.OnnxValue;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.proto.DataType;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Bitwise;
import dev.ingot.tensor.ElementType;
import java.util.List;

/** Operators that change a tensor's element type, or work on its bits. */
public final class CastOperators {
  private enum Direction {
    LEFT,
    RIGHT
  }

  public static final List<Operator> ALL =
      List.of(
          // The attributes beside "to" concern only 8-bit floats.
          Operator.ofValues(
                  "Cast",
                  (node, ir) -> convert(node, ir, DataType.of(node.integer("to")).element()))
              .casting()
              .since(6)
              .attributes("to saturate round_mode"),
          Operator.ofValues("CastLike", (node, ir) -> convert(node, ir, single(node, 1).declared()))
              .casting()
              .inputs(2)
              .typeOnly(1)
              .attributes("saturate round_mode"),
          bitwise("BitwiseAnd", Bitwise.BIT_AND),
          bitwise("BitwiseOr", Bitwise.BIT_OR),
          bitwise("BitwiseXor", Bitwise.BIT_XOR),
          Operator.of("BitwiseNot", CastOperators::not),
          Operator.of("BitShift", CastOperators::shift).inputs(2).attributes("direction"));

  private CastOperators() {}

  private static OnnxValue.Single single(NodeContext node, int index) {
    return node.value(index) instanceof OnnxValue.Single single
        ? single
        : new OnnxValue.Single(node.input(index));
  }

  private static List<OnnxValue> convert(NodeContext node, Emitter ir, ElementType type) {
    OnnxValue.Single x = single(node, 0);
    if ((x.declared() == ElementType.STRING) != (type == ElementType.STRING)) {
      throw node.unsupported("from " + x.declared() + " to " + type);
    }
    return List.of(ir.convert(x, type));
  }

  private static Operator bitwise(String name, Bitwise op) {
    return Operator.of(name, (node, ir) -> ir.call(op, node.input(0), node.input(1))).inputs(2);
  }

  private static Node not(NodeContext node, Emitter ir) {
    Node x = node.input(0);
    return ir.call(Bitwise.BIT_XOR, x, ir.scalar(x.type().element(), -1));
  }

  private static Node shift(NodeContext node, Emitter ir) {
    node.check(node.has("direction"), "needs the attribute direction");
    boolean left = node.choice("direction", Direction.LEFT) == Direction.LEFT;
    return ir.call(left ? Bitwise.SHIFT_LEFT : Bitwise.SHIFT_RIGHT, node.input(0), node.input(1));
  }
}
