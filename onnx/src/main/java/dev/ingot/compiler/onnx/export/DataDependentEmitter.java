package dev.ingot.compiler.onnx.export;

import dev.ingot.compiler.onnx.export.Body.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.DataDependent;
import dev.ingot.ir.op.OpCall;
import dev.ingot.tensor.Tensor;
import java.util.ArrayList;
import java.util.List;

/** Emits the ops whose counterparts in ONNX have results of a size that depends on data. */
final class DataDependentEmitter {
  private final Body body;
  private final Node node;
  private final OpCall call;

  DataDependentEmitter(Body body, Node node) {
    this.body = body;
    this.node = node;
    this.call = node.plainCall().orElseThrow();
  }

  /** Writes all but the last operator, and returns that one. */
  Operator operator(DataDependent op) {
    String x = body.name(node.operand(0));
    return switch (op) {
      case DEFINE_SIZE -> body.operator("Identity", x);
      case NONZERO -> fitted(body.apply("NonZero", x), 0);
      case DENSE_RANK -> body.operator("Unique", x).with("axis", 0).secondResult().secondResult();
      case NON_MAX_SUPPRESSION -> fitted(suppression(), -1);
    };
  }

  private String suppression() {
    List<String> inputs = new ArrayList<>(node.operands().stream().map(body::name).toList());
    inputs.add(2, body.size(call.get(Attributes.SIZE)));
    return body.operator("NonMaxSuppression", inputs)
        .with("center_point_box", call.get(DataDependent.CENTERED))
        .result();
  }

  /** Pads or crops the ends of a matrix to the node's shape. */
  private Operator fitted(String matrix, long fill) {
    String missing =
        body.apply("Sub", body.sizes(node.type().shape()), body.apply("Shape", matrix));
    String pads =
        body.operator("Concat", body.integers(List.of(0, 0)), missing).with("axis", 0).result();
    return body.operator("Pad", matrix, pads, body.constant(Tensor.of(new long[] {fill})));
  }
}
