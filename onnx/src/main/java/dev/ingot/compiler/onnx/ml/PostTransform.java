package dev.ingot.compiler.onnx.ml;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;

/** What an operator of {@code ai.onnx.ml} does last to its scores, in the order of ONNX's codes. */
enum PostTransform {
  NONE,
  SOFTMAX,
  LOGISTIC,
  /** A softmax that leaves out the scores that are zero. */
  SOFTMAX_ZERO,
  PROBIT;

  private static final double NEGLIGIBLE = 1e-7;

  /** The constant of Winitzki's approximation of the inverse error function. */
  private static final double WINITZKI = 0.147;

  static PostTransform of(NodeContext node) {
    return node.choice("post_transform", NONE);
  }

  /** Transforms {@code [rows, scores]}. A softmax leaves a single score as it is. */
  Node apply(Emitter ir, Node scores) {
    boolean single = scores.type().size(1).is(1);
    return switch (this) {
      case NONE -> scores;
      case SOFTMAX -> single ? scores : softmax(ir, scores);
      case LOGISTIC -> ir.call(Unary.SIGMOID, scores);
      case SOFTMAX_ZERO -> single ? scores : softmaxOfNonzero(ir, scores);
      case PROBIT -> probit(ir, scores);
    };
  }

  private static Node softmax(Emitter ir, Node scores) {
    return ir.call(OpCall.of(Normalization.SOFTMAX).with(Attributes.AXIS, 1), scores);
  }

  private static Node softmaxOfNonzero(Emitter ir, Node scores) {
    Node counts = ir.call(Binary.GREATER, ir.call(Unary.ABS, scores), NEGLIGIBLE);
    return softmax(ir, ir.keepWhere(counts, scores, Double.NEGATIVE_INFINITY));
  }

  /** ONNX's reference and ONNX Runtime both approximate the normal quantile this way. */
  private static Node probit(Emitter ir, Node p) {
    Node x = ir.call(Binary.SUB, ir.call(Binary.MUL, p, 2), 1);
    Node log = ir.call(Unary.LOG, ir.call(Binary.ADD, ir.call(Unary.NEG, ir.mul(x, x)), 1));
    Node half = ir.call(Binary.ADD, ir.call(Binary.MUL, log, 0.5), 2 / (Math.PI * WINITZKI));
    Node root = ir.call(Unary.SQRT, ir.sub(ir.mul(half, half), ir.call(Binary.DIV, log, WINITZKI)));
    Node square = ir.call(Binary.MAX, ir.call(Binary.MUL, ir.sub(root, half), 2), 0);
    return ir.mul(ir.call(Unary.SIGN, x), ir.call(Unary.SQRT, square));
  }
}
