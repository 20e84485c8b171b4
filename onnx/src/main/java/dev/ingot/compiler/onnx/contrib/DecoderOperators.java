package dev.ingot.compiler.onnx.contrib;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.standard.Heads;
import dev.ingot.compiler.onnx.standard.NormalizationOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Assertion;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Conversion;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The layers of a language model as ONNX Runtime fuses them, which is the form that hubs offer. */
public final class DecoderOperators {
  public static final List<Operator> ALL =
      List.of(
          Operator.ofMany(CONTRIB + "GroupQueryAttention", DecoderOperators::groupQueryAttention)
              .inputs(12)
              .attributes("num_heads kv_num_heads scale softcap local_window_size")
              .attributes("do_rotary rotary_interleaved smooth_softmax qk_output"),
          Operator.ofMany(CONTRIB + "MultiHeadAttention", DecoderOperators::multiHeadAttention)
              .inputs(8)
              .attributes("num_heads scale mask_filter_value unidirectional"),
          Operator.of(CONTRIB + "RotaryEmbedding", DecoderOperators::rotaryEmbedding)
              .inputs(4)
              .attributes("interleaved num_heads rotary_embedding_dim is_packed_batching scale"),
          Operator.ofMany(CONTRIB + "SkipSimplifiedLayerNormalization", DecoderOperators::skipNorm)
              .inputs(4)
              .attributes("epsilon"));

  private DecoderOperators() {}

  private static List<Node> groupQueryAttention(NodeContext node, Emitter ir) {
    if (node.integer("qk_output", 0) != 0) {
      throw node.unsupported("with qk_output");
    }
    List<Node> parts = groupedHeads(node, ir);
    Node q = parts.get(0);
    Node k = parts.get(1);
    Dim past = node.optionalInput(3).isEmpty() ? Dim.ZERO : node.inputOfRank(3, 4).type().size(2);
    if (node.flag("do_rotary", false)) {
      Node positions = positions(node, ir, past, q.type().size(2));
      Node cos = ir.gather(node.inputOfRank(7, 2), positions, 0);
      Node sin = ir.gather(node.inputOfRank(8, 2), positions, 0);
      boolean interleaved = node.flag("rotary_interleaved", false);
      q = Heads.rotate(ir, q, cos, sin, interleaved);
      k = Heads.rotate(ir, k, cos, sin, interleaved);
    }
    k = Heads.afterPast(node, ir, 3, k);
    Node v = Heads.afterPast(node, ir, 4, parts.get(2));
    Node scores = Heads.capped(ir, Heads.scores(node, ir, q, k), node.real("softcap", 0));
    Node hiding = hiding(node, ir, past, q.type().size(2));
    Node bias = ContribOperators.plusInput(node, ir, hiding, 10);
    Node weights = weightsBesideSink(node, ir, ir.add(scores, bias));
    return List.of(Heads.join(ir, Heads.mix(ir, weights, v)), k, v);
  }

  /** Returns the queries, keys and values. Without the second input, all lie in the first. */
  private static List<Node> groupedHeads(NodeContext node, Emitter ir) {
    int queryHeads = node.positive("num_heads");
    int keyHeads = node.positive("kv_num_heads");
    node.check(queryHeads % keyHeads == 0, "expects num_heads to be a multiple of kv_num_heads");
    boolean packed = node.optionalInput(1).isEmpty();
    Node first = node.inputOfRank(0, 3);
    Dim width = first.type().size(2).floorDiv(queryHeads + 2L * keyHeads);
    List<Node> parts = new ArrayList<>();
    Dim start = Dim.ZERO;
    for (int heads : List.of(queryHeads, keyHeads, keyHeads)) {
      Dim size = width.times(heads);
      Node part = packed ? ir.slice(first, 2, start, size) : node.inputOfRank(parts.size(), 3);
      parts.add(Heads.split(ir, part, Dim.of(heads)));
      start = start.plus(size);
    }
    return parts;
  }

  /** Of the positions that a prompt without a past is given, only the very first counts. */
  private static Node positions(NodeContext node, Emitter ir, Dim past, Dim count) {
    Node steps = ir.unsqueeze(ir.iota(count), 0);
    if (node.optionalInput(9).isEmpty()) {
      return ir.call(Binary.ADD, steps, past);
    }
    Node given = node.inputOfRank(9, 2);
    Node first = ir.slice(ir.flatten(given, 0), 0, Dim.ZERO, Dim.ONE);
    return ir.call(Conversion.WHERE, isZero(ir, past), ir.add(steps, first), given);
  }

  private static Node isZero(Emitter ir, Dim size) {
    return ir.call(Binary.EQUAL, ir.scalar(ElementType.I64, size), 0);
  }

  /** A query sees the keys up to its own that are in its window, and are no padding. */
  private static Node hiding(NodeContext node, Emitter ir, Dim past, Dim count) {
    Node keys = ir.iota(past.plus(count));
    Node queries = ir.call(Binary.ADD, ir.unsqueeze(ir.iota(count), 1), past);
    Node earlier = ir.call(Binary.LESS_OR_EQUAL, keys, queries);
    Node last = ir.along(lastKeys(node, ir, past, past.plus(count)), 0, 4);
    Node real = ir.call(Binary.LESS_OR_EQUAL, keys, last);
    int window = node.integer("local_window_size", -1);
    if (window <= 0) {
      return Heads.hiding(ir, ir.call(Binary.AND, earlier, real));
    }
    // A window may hold only padding. Hiding all of it would give NaN, which the next layer
    // spreads.
    Node recent = ir.call(Binary.GREATER, keys, ir.call(Binary.SUB, queries, window));
    return ir.add(
        Heads.hiding(ir, ir.call(Binary.AND, earlier, recent)),
        ir.keepWhere(real, Node.literal(0), -Float.MAX_VALUE));
  }

  /**
   * Returns the index of each row's last real key. ONNX Runtime would write the new keys of a short
   * row into the middle of its past. A concatenation cannot, so such a call is refused.
   */
  private static Node lastKeys(NodeContext node, Emitter ir, Dim past, Dim total) {
    Node last = ir.flatten(ir.cast(node.input(5), ElementType.I64), 0);
    Node stated = ir.reshape(ir.cast(node.input(6), ElementType.I64), List.of());
    Node appends =
        ir.call(Binary.OR, isZero(ir, past), ir.call(Binary.EQUAL, last, total.plus(-1)));
    String message =
        "GroupQueryAttention needs a past without padding: with a past, total_sequence_length and"
            + " each seqlens_k + 1 must be its length plus that of the new tokens. Generate for prompts of"
            + " different lengths in separate calls, or use a model whose attention is not fused";
    return ir.call(
        OpCall.of(Assertion.ASSERT).with(Assertion.MESSAGE, message),
        last,
        ir.call(Binary.AND, appends, ir.call(Binary.EQUAL, stated, total)));
  }

  /** An attention sink is one more score for each head, which has no value. */
  private static Node weightsBesideSink(NodeContext node, Emitter ir, Node scores) {
    if (node.optionalInput(11).isEmpty() && node.integer("smooth_softmax", 0) != 1) {
      return Heads.softmax(ir, scores);
    }
    Node sink =
        node.optionalInput(11).map(byHead -> ir.along(byHead, 1, 4)).orElse(Node.literal(0));
    Node column = ir.expand(sink, scores.type().withSize(3, Dim.ONE).shape());
    Node weights = Heads.softmax(ir, ir.concat(List.of(scores, column), 3));
    return ir.slice(weights, 3, Dim.ZERO, scores.type().size(3));
  }

  private static List<Node> multiHeadAttention(NodeContext node, Emitter ir) {
    if (node.hasOutput(3)) {
      throw node.unsupported("with the output qk");
    }
    if (node.input(0).type().rank() != 3 || node.optionalInput(2).isEmpty()) {
      throw node.unsupported("with packed queries, keys or values");
    }
    List<Node> parts = IntStream.range(0, 3).mapToObj(part -> biasedHeads(node, ir, part)).toList();
    Node k = Heads.afterPast(node, ir, 6, parts.get(1));
    Node v = Heads.afterPast(node, ir, 7, parts.get(2));
    Node y =
        EncoderOperators.attend(
            node, ir, List.of(parts.get(0), k, v), node.optionalInput(4), node.optionalInput(5));
    return List.of(y, k, v);
  }

  /** Keys and values that come by head, as those of a cross-attention do, have their bias. */
  private static Node biasedHeads(NodeContext node, Emitter ir, int part) {
    if (node.input(part).type().rank() == 4) {
      return node.input(part);
    }
    Node x = node.inputOfRank(part, 3);
    Dim start = node.input(0).type().size(2).times(part);
    Optional<Node> bias =
        node.optionalInput(3).map(all -> ir.slice(all, 0, start, x.type().size(2)));
    return Heads.split(
        ir, bias.map(own -> ir.add(x, own)).orElse(x), Dim.of(node.positive("num_heads")));
  }

  /** ONNX Runtime has an attribute {@code scale} here, and ignores it. */
  private static Node rotaryEmbedding(NodeContext node, Emitter ir) {
    if (node.flag("is_packed_batching", false)) {
      throw node.unsupported("with is_packed_batching");
    }
    Node given = node.input(0, 3);
    Node cosines = node.inputOfRank(2, 2);
    int stated = node.integer("rotary_embedding_dim", 0);
    Dim half = stated > 0 ? Dim.of(stated / 2) : cosines.type().size(1);
    int heads = node.integer("num_heads", 0);
    boolean flat = given.type().rank() == 3;
    Node x =
        flat
            ? Heads.split(
                ir, given, heads > 0 ? Dim.of(heads) : given.type().size(2).floorDiv(half.times(2)))
            : node.inputOfRank(0, 4);
    // A single number is the position of the first token.
    Node positions =
        node.input(1).type().rank() == 2
            ? node.input(1)
            : ir.add(
                ir.unsqueeze(ir.iota(x.type().size(2)), 0), ir.reshape(node.input(1), List.of()));
    Node y =
        Heads.rotate(
            ir,
            x,
            ir.slice(ir.gather(cosines, positions, 0), 2, Dim.ZERO, half),
            ir.slice(ir.gather(node.inputOfRank(3, 2), positions, 0), 2, Dim.ZERO, half),
            node.flag("interleaved", false));
    return flat ? Heads.join(ir, y) : y;
  }

  /** The second output is a mean, which an RMS norm takes to be zero. */
  private static List<Node> skipNorm(NodeContext node, Emitter ir) {
    Node sum = ir.add(ContribOperators.plusInput(node, ir, node.input(0, 1), 3), node.input(1));
    float epsilon = node.real("epsilon", EncoderOperators.EPSILON);
    Node y =
        ir.call(
            OpCall.of(Normalization.RMS_NORM).with(Normalization.EPSILON, epsilon),
            sum,
            node.input(2));
    Node inverse = NormalizationOperators.inverseRms(ir, sum, sum.type().rank() - 1, epsilon);
    return List.of(y, ir.expand(Node.literal(0), inverse.type().shape()), inverse, sum);
  }
}
