package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.PendingNode;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Bitwise;
import dev.ingot.ir.op.Categorical;
import dev.ingot.tensor.Tensor;
import java.util.List;

/** Emits the ops on bits and on categories. */
final class DiscreteEmitter {
  private final Body body;
  private final Node node;
  private final String x;

  DiscreteEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.x = body.name(node.operand(0));
  }

  PendingNode operator() {
    if (node.is(Categorical.NAME_CLASSES)) {
      return body.operator("Identity", x);
    }
    String y = body.name(node.operand(1));
    if (!(node.plainCall().orElseThrow().op() instanceof Bitwise bitwise)) {
      return indexOf(y);
    }
    return switch (bitwise) {
      case BIT_AND -> body.operator("BitwiseAnd", x, y);
      case BIT_OR -> body.operator("BitwiseOr", x, y);
      case BIT_XOR -> body.operator("BitwiseXor", x, y);
      case SHIFT_LEFT -> shift(y, "LEFT");
      case SHIFT_RIGHT -> shift(y, "RIGHT");
    };
  }

  private PendingNode shift(String counts, String direction) {
    if (!node.type().element().isUnsigned()) {
      throw CallEmitter.lacking(node, "shift of signed integers");
    }
    return body.operator("BitShift", x, counts).with("direction", direction);
  }

  /** Takes the least position whose key is equal. */
  private PendingNode indexOf(String keys) {
    String last = body.integers(List.of(-1));
    String column = body.apply("Unsqueeze", x, last);
    String found = body.apply("Equal", column, keys);
    if (node.operand(0).type().element().isFloat()) {
      found =
          body.apply(
              "Or",
              found,
              body.apply("And", body.apply("IsNaN", column), body.apply("IsNaN", keys)));
    }
    String count = body.apply("Squeeze", body.size(node.operand(1).type().size(0)));
    String positions =
        body.apply(
            "Range",
            body.constant(Tensor.of(new long[] {0})),
            count,
            body.constant(Tensor.of(new long[] {1})));
    String least =
        body.operator("ReduceMin", body.apply("Where", found, positions, count), last)
            .with("keepdims", false)
            .result();
    return body.operator("Min", least, count);
  }
}
