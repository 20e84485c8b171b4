package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Rotary;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * The steps that all operators of attention share, on {@code [batch, heads, positions, width]}.
 * They are decomposed as PyTorch exports them, so the same rules fuse both.
 */
public final class Heads {
  private Heads() {}

  /** Splits {@code [batch, positions, heads * width]} into heads. */
  public static Node split(Emitter ir, Node x, Dim heads) {
    return ir.swapAxes(ir.reshape(x, 2, 3, List.of(heads, x.type().size(2).floorDiv(heads))), 1, 2);
  }

  /** Undoes {@link #split}. */
  public static Node join(Emitter ir, Node x) {
    return ir.flatten(ir.swapAxes(x, 1, 2), 2);
  }

  /** Appends new keys or values to those of a KV cache, if that input is there. */
  public static Node afterPast(NodeContext node, Emitter ir, int pastInput, Node added) {
    return node.optionalInput(pastInput).isEmpty()
        ? added
        : ir.concat(List.of(node.input(pastInput, 4), added), 2);
  }

  /** Multiplies queries by keys, and by the attribute {@code scale} unless that is zero. */
  public static Node scores(NodeContext node, Emitter ir, Node q, Node k) {
    float scale = node.real("scale", 0);
    Node products = products(ir, q, k);
    return scale == 0
        ? overRootOf(ir, products, q.type().size(3))
        : ir.call(Binary.MUL, products, scale);
  }

  static Node products(Emitter ir, Node q, Node k) {
    return ir.call(Matmul.MATMUL, q, ir.swapAxes(repeated(ir, k, q), 2, 3));
  }

  /** Divides by the square root of a head's width. */
  static Node overRootOf(Emitter ir, Node products, Dim width) {
    return width.isConstant()
        ? ir.call(Binary.MUL, products, 1 / Math.sqrt((double) width.value()))
        : ir.div(products, ir.call(Unary.SQRT, ir.scalar(ElementType.F32, width)));
  }

  /** Bounds the scores softly, if {@code cap} is above zero. */
  public static Node capped(Emitter ir, Node scores, float cap) {
    return cap > 0
        ? ir.call(Binary.MUL, ir.call(Unary.TANH, ir.call(Binary.DIV, scores, cap)), cap)
        : scores;
  }

  /** Returns the term that hides the scores where {@code visible} is false. */
  public static Node hiding(Emitter ir, Node visible) {
    return ir.keepWhere(visible, Node.literal(0), Double.NEGATIVE_INFINITY);
  }

  public static Node softmax(Emitter ir, Node scores) {
    return ir.call(OpCall.of(Normalization.SOFTMAX).with(Attributes.AXIS, 3), scores);
  }

  /** Sums the values by their weights. */
  public static Node mix(Emitter ir, Node weights, Node v) {
    return ir.call(Matmul.MATMUL, weights, repeated(ir, v, weights));
  }

  /** Repeats each head of keys or values for the heads of {@code queries} that share it. */
  private static Node repeated(Emitter ir, Node x, Node queries) {
    Dim heads = queries.type().size(1);
    return heads.equals(x.type().size(1))
        ? x
        : ir.repeatEach(x, 1, heads.floorDiv(x.type().size(1)));
  }

  /**
   * Applies a rotary embedding to the start of each head.
   *
   * @param cos as {@code [batch, positions, pairs]}, like {@code sin}
   */
  public static Node rotate(Emitter ir, Node x, Node cos, Node sin, boolean interleaved) {
    return ir.call(
        OpCall.of(Rotary.ROTARY).with(Rotary.INTERLEAVED, interleaved),
        x,
        byFeature(ir, cos, interleaved),
        byFeature(ir, sin, interleaved));
  }

  /** Gives both members of each pair its angle, for all heads. */
  private static Node byFeature(Emitter ir, Node angles, boolean interleaved) {
    Node byHead = ir.unsqueeze(angles, 1);
    Node once = interleaved ? ir.unsqueeze(byHead, 4) : byHead;
    return ir.flatten(ir.concat(List.of(once, once), once.type().rank() - 1), 3);
  }
}
