package dev.ingot.compiler.onnx;

import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Attributes;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.List;

/**
 * The steps that all operators of attention share, on {@code [batch, heads, positions, width]}.
 * They are spelled out as PyTorch exports them, so the same rules fuse both.
 */
final class Heads {
  private Heads() {}

  /** Splits {@code [batch, positions, heads * width]} into heads. */
  static Node split(Emitter ir, Node x, Dim heads) {
    return ir.swapAxes(ir.reshape(x, 2, 3, List.of(heads, x.type().size(2).floorDiv(heads))), 1, 2);
  }

  /** Undoes {@link #split}. */
  static Node join(Emitter ir, Node x) {
    return ir.flatten(ir.swapAxes(x, 1, 2), 2);
  }

  /** Appends new keys or values to those of a KV cache, if that input is there. */
  static Node afterPast(Use node, Emitter ir, int pastInput, Node added) {
    return node.optionalInput(pastInput).isEmpty()
        ? added
        : ir.concat(List.of(node.input(pastInput, 4), added), 2);
  }

  /** Multiplies queries by keys, and by the attribute {@code scale} unless that is zero. */
  static Node scores(Use node, Emitter ir, Node q, Node k) {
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
  static Node capped(Emitter ir, Node scores, float cap) {
    return cap > 0
        ? ir.call(Binary.MUL, ir.call(Unary.TANH, ir.call(Binary.DIV, scores, cap)), cap)
        : scores;
  }

  /** Returns the term that hides the scores where {@code visible} is false. */
  static Node hiding(Emitter ir, Node visible) {
    return ir.keepWhere(visible, Node.literal(0), Double.NEGATIVE_INFINITY);
  }

  static Node softmax(Emitter ir, Node scores) {
    return ir.call(OpCall.of(Normalization.SOFTMAX).with(Attributes.AXIS, 3), scores);
  }

  /** Sums the values by their weights. */
  static Node mix(Emitter ir, Node weights, Node v) {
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
  static Node rotate(Emitter ir, Node x, Node cos, Node sin, boolean interleaved) {
    Dim width = x.type().size(3);
    Dim half = cos.type().size(2);
    Dim rotated = half.times(2);
    int step = interleaved ? 2 : 1;
    Node a = ir.slice(x, 3, Dim.ZERO, half, step);
    Node b = ir.slice(x, 3, interleaved ? Dim.ONE : half, half, step);
    Node c = ir.unsqueeze(cos, 1);
    Node s = ir.unsqueeze(sin, 1);
    List<Node> parts =
        List.of(ir.sub(ir.mul(a, c), ir.mul(b, s)), ir.add(ir.mul(a, s), ir.mul(b, c)));
    if (interleaved) {
      Node pairs = ir.concat(parts.stream().map(part -> ir.unsqueeze(part, 4)).toList(), 4);
      parts = List.of(ir.flatten(pairs, 3));
    }
    if (!rotated.equals(width)) {
      parts = Lists.concat(parts, List.of(ir.slice(x, 3, rotated, width.minus(rotated))));
    }
    return ir.reshape(ir.concat(parts, 3), x.type().shape());
  }
}
