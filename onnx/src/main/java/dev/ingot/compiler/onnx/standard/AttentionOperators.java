package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * The parts of a transformer that opset 23 made operators. They become plain ops, which rules fuse.
 */
public final class AttentionOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.ofMany("Attention", AttentionOperators::attention)
              .inputs(7)
              .attributes("is_causal scale softcap q_num_heads kv_num_heads")
              .attributes("qk_matmul_output_mode softmax_precision"),
          Operator.of("RotaryEmbedding", AttentionOperators::rotaryEmbedding)
              .inputs(4)
              .attributes("interleaved num_heads rotary_embedding_dim"));

  private AttentionOperators() {}

  private static List<Node> attention(NodeContext node, Emitter ir) {
    int mode = node.integer("qk_matmul_output_mode", 0);
    Node q = byHead(node, ir, 0, "q_num_heads");
    Node k = Heads.afterPast(node, ir, 4, byHead(node, ir, 1, "kv_num_heads"));
    Node v = Heads.afterPast(node, ir, 5, byHead(node, ir, 2, "kv_num_heads"));
    Node scores = scaled(node, ir, Heads.products(ir, q, k), q.type().size(3));
    Node capped = Heads.capped(ir, scores, node.real("softcap", 0));
    Optional<Node> bias = bias(node, ir, scores.type());
    Node masked = bias.map(term -> ir.add(capped, term)).orElse(capped);
    Node weights = Heads.softmax(ir, masked);
    Node y = Heads.mix(ir, weights, v);
    Optional<Node> seeing = bias.flatMap(term -> queriesThatSeeAKey(node, ir, term));
    UnaryOperator<Node> guard =
        rows -> seeing.map(sees -> ir.keepWhere(sees, rows, 0)).orElse(rows);
    Node[] stages = {scores, capped, masked, guard.apply(weights)};
    Node shown = node.choice("qk_matmul_output_mode", mode, stages);
    return List.of(likeFirstInput(node, ir, guard.apply(y)), k, v, shown);
  }

  /**
   * A query from which all keys are hidden gives zeros, where a softmax gives NaN. This returns
   * nothing if there can be no such query. Causality alone always leaves the first key.
   */
  private static Optional<Node> queriesThatSeeAKey(NodeContext node, Emitter ir, Node bias) {
    if (node.optionalInput(3).isEmpty() && node.optionalInput(6).isEmpty()) {
      return Optional.empty();
    }
    Node largest = ir.reduce(Reduce.REDUCE_MAX, bias, List.of(bias.type().rank() - 1));
    Node sees = ir.call(Unary.NOT, ir.call(Binary.EQUAL, largest, Double.NEGATIVE_INFINITY));
    boolean always =
        ir.known()
            .constant(sees)
            .filter(known -> Arrays.stream(known.toLongArray()).allMatch(truth -> truth != 0))
            .isPresent();
    return always ? Optional.empty() : Optional.of(sees);
  }

  /** Returns an input as {@code [batch, heads, positions, width]}. */
  private static Node byHead(NodeContext node, Emitter ir, int input, String headCount) {
    Node x = node.input(input, 3);
    node.check(x.type().rank() <= 4, "expects rank 3 or 4, but " + NodeContext.describe(x));
    if (x.type().rank() == 4) {
      return x;
    }
    return Heads.split(ir, x, Dim.of(node.positive(headCount)));
  }

  /** Undoes {@link #byHead}. */
  private static Node likeFirstInput(NodeContext node, Emitter ir, Node y) {
    return node.input(0).type().rank() == 4 ? y : Heads.join(ir, y);
  }

  private static Node scaled(NodeContext node, Emitter ir, Node products, Dim width) {
    return node.has("scale")
        ? ir.call(Binary.MUL, products, node.real("scale", 1))
        : Heads.overRootOf(ir, products, width);
  }

  /** Joins the mask, causality and the count of real keys into one term to add to the scores. */
  private static Optional<Node> bias(NodeContext node, Emitter ir, TensorType scores) {
    Node keys = ir.iota(scores.size(3));
    List<Node> terms = new ArrayList<>();
    if (node.optionalInput(3).isPresent()) {
      Node mask = additive(ir, node.input(3, 1));
      // From opset 24 on, a mask may end early, and hides the keys beyond.
      Dim missing = scores.size(3).minus(mask.type().size(-1));
      boolean endsEarly = node.opset() >= 24 && missing.isAtLeast(Dim.ZERO);
      int last = mask.type().rank() - 1;
      terms.add(endsEarly ? ir.pad(mask, last, Dim.ZERO, missing, Double.NEGATIVE_INFINITY) : mask);
    }
    if (node.flag("is_causal", false)) {
      Node queries = queryPositions(node, ir, scores.size(2));
      terms.add(additive(ir, ir.call(Binary.LESS_OR_EQUAL, keys, queries)));
    }
    node.optionalInput(6)
        .ifPresent(
            counts -> terms.add(additive(ir, ir.call(Binary.LESS, keys, ir.along(counts, 0, 4)))));
    return terms.stream().reduce(ir::add);
  }

  /** The queries follow the past keys, or else are the last of the real ones in a padded cache. */
  private static Node queryPositions(NodeContext node, Emitter ir, Dim count) {
    Node queries = ir.unsqueeze(ir.iota(count), 1);
    if (node.optionalInput(4).isPresent()) {
      return ir.call(Binary.ADD, queries, node.input(4).type().size(2));
    }
    return node.optionalInput(6)
        .map(real -> ir.add(queries, ir.call(Binary.SUB, ir.along(real, 0, 4), count)))
        .orElse(queries);
  }

  private static Node additive(Emitter ir, Node mask) {
    return mask.type().element() == ElementType.BOOL ? Heads.hiding(ir, mask) : ir.floats(mask);
  }

  private static Node rotaryEmbedding(NodeContext node, Emitter ir) {
    Node x = byHead(node, ir, 0, "num_heads");
    int stated = node.integer("rotary_embedding_dim", 0);
    Dim half = (stated == 0 ? x.type().size(3) : Dim.of(stated)).floorDiv(2);
    Node cos = angles(node, ir, 1, half);
    Node sin = angles(node, ir, 2, half);
    return likeFirstInput(node, ir, Heads.rotate(ir, x, cos, sin, node.flag("interleaved", false)));
  }

  /** Returns the sines or cosines as {@code [batch, positions, half]}. */
  private static Node angles(NodeContext node, Emitter ir, int input, Dim half) {
    Node cache = node.input(input, 2);
    Node rows =
        node.optionalInput(3).map(positions -> ir.gather(cache, positions, 0)).orElse(cache);
    node.check(
        rows.type().rank() == 3, "expects angles by batch and position, but has " + rows.type());
    return ir.reshape(rows, 2, 3, List.of(half));
  }
}
