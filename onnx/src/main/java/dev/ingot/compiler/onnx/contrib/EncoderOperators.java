package dev.ingot.compiler.onnx.contrib;

import static dev.ingot.compiler.onnx.model.Domains.CONTRIB;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.compiler.onnx.quantized.QLinearOperators;
import dev.ingot.compiler.onnx.quantized.QuantizedOperators;
import dev.ingot.compiler.onnx.standard.Heads;
import dev.ingot.compiler.onnx.standard.MatmulOperators;
import dev.ingot.compiler.onnx.standard.NormalizationOperators;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Normalization;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Reduce;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/** The layers of BERT and its like as ONNX Runtime's optimiser fuses them, in floats or 8 bits. */
public final class EncoderOperators {
  private static final String ATTENTION_ATTRIBUTES =
      "do_rotary mask_filter_value num_heads past_present_share_buffer scale unidirectional";

  static final float EPSILON = 1e-12f;

  public static final List<Operator> ALL =
      List.of(
          Operator.ofMany(CONTRIB + "Attention", EncoderOperators::attention)
              .inputs(7)
              .attributes(ATTENTION_ATTRIBUTES)
              .attributes("qkv_hidden_sizes rotary_embedding_dim"),
          Operator.ofMany(CONTRIB + "QAttention", EncoderOperators::quantizedAttention)
              .inputs(9)
              .attributes(ATTENTION_ATTRIBUTES),
          Operator.ofMany(CONTRIB + "SkipLayerNormalization", EncoderOperators::skipNorm)
              .inputs(5)
              .attributes("epsilon"),
          Operator.ofMany(CONTRIB + "EmbedLayerNormalization", EncoderOperators::embed)
              .inputs(9)
              .attributes("epsilon mask_index_type"),
          Operator.ofMany(CONTRIB + "QEmbedLayerNormalization", EncoderOperators::quantizedEmbed)
              .inputs(18)
              .attributes("epsilon"));

  /** The optional inputs of an attention, whose positions differ between its two operators. */
  private record Extras(Optional<Node> mask, Optional<Node> past, Optional<Node> scoreBias) {}

  private EncoderOperators() {}

  private static List<Node> attention(NodeContext node, Emitter ir) {
    Node product = MatmulOperators.multiply(ir, node.inputOfRank(0, 3), node.inputOfRank(1, 2));
    Extras extras = new Extras(node.optionalInput(3), node.optionalInput(4), node.optionalInput(5));
    return attend(node, ir, ContribOperators.plusInput(node, ir, product, 2), extras);
  }

  private static List<Node> quantizedAttention(NodeContext node, Emitter ir) {
    Node sums =
        QuantizedOperators.multiply(node, ir, node.inputOfRank(0, 3), 6, node.inputOfRank(1, 2), 7);
    Node product = QuantizedOperators.scaleSums(ir, sums, node.input(3), node.input(4));
    Extras extras = new Extras(node.optionalInput(5), node.optionalInput(8), Optional.empty());
    return attend(node, ir, ir.add(product, node.input(2)), extras);
  }

  /** Attends with the queries, keys and values that lie side by side in {@code projected}. */
  private static List<Node> attend(NodeContext node, Emitter ir, Node projected, Extras extras) {
    for (String option : List.of("do_rotary", "past_present_share_buffer")) {
      if (node.flag(option, false)) {
        throw node.unsupported("with " + option);
      }
    }
    List<Node> parts = split(node, ir, projected);

    Node k = afterPast(node, ir, extras.past, 0, parts.get(1));
    Node v = afterPast(node, ir, extras.past, 1, parts.get(2));
    Node y = attend(node, ir, List.of(parts.get(0), k, v), extras.mask, extras.scoreBias);
    return node.hasOutput(1)
        ? List.of(y, ir.concat(List.of(ir.unsqueeze(k, 0), ir.unsqueeze(v, 0)), 0))
        : List.of(y);
  }

  /** Attends with the queries, keys and values in {@code heads}, and joins the heads. */
  static Node attend(
      NodeContext node,
      Emitter ir,
      List<Node> heads,
      Optional<Node> mask,
      Optional<Node> scoreBias) {
    Node scores = Heads.scores(node, ir, heads.get(0), heads.get(1));
    Node masked =
        bias(node, ir, mask, scoreBias, scores.type()).map(b -> ir.add(scores, b)).orElse(scores);
    return Heads.join(ir, Heads.mix(ir, Heads.softmax(ir, masked), heads.get(2)));
  }

  private static List<Node> split(NodeContext node, Emitter ir, Node projected) {
    Dim heads = Dim.of(node.positive("num_heads"));
    Dim total = projected.type().size(2);
    List<Dim> widths =
        node.has("qkv_hidden_sizes")
            ? node.perAxis("qkv_hidden_sizes", 3, 0).stream().map(Dim::of).toList()
            : Collections.nCopies(3, total.floorDiv(3));
    List<Node> parts = new ArrayList<>();
    Dim start = Dim.ZERO;
    for (Dim width : widths) {
      parts.add(Heads.split(ir, ir.slice(projected, 2, start, width), heads));
      start = start.plus(width);
    }
    node.check(
        !total.isConstant() || start.equals(total),
        "cannot split " + total + " columns of weights into " + widths);
    return parts;
  }

  /** The past is {@code [2, batch, heads, positions, width]}, with the keys before the values. */
  private static Node afterPast(
      NodeContext node, Emitter ir, Optional<Node> past, int half, Node present) {
    if (past.isEmpty()) {
      return present;
    }
    node.check(
        past.get().type().rank() == 5, "expects rank 5, but " + NodeContext.describe(past.get()));
    Node own = ir.squeeze(ir.slice(past.get(), 0, Dim.of(half), Dim.ONE), List.of(0));
    return ir.concat(List.of(own, present), 2);
  }

  /** Joins the mask, the given bias and causality into one term to add to the scores. */
  private static Optional<Node> bias(
      NodeContext node,
      Emitter ir,
      Optional<Node> given,
      Optional<Node> scoreBias,
      TensorType scores) {
    Node keys = ir.iota(scores.size(3));
    List<Node> terms = new ArrayList<>();
    float hidden = node.real("mask_filter_value", -10_000);
    given.ifPresent(
        mask ->
            terms.add(
                ir.keepWhere(visible(node, ir, mask, scores, keys), Node.literal(0), hidden)));
    scoreBias.ifPresent(terms::add);
    if (node.flag("unidirectional", false)) {
      Dim past = scores.size(3).minus(scores.size(2));
      Node queries = ir.call(Binary.ADD, ir.unsqueeze(ir.iota(scores.size(2)), 1), past);
      Node earlier = ir.call(Binary.LESS_OR_EQUAL, keys, queries);
      terms.add(Heads.hiding(ir, earlier));
    }
    return terms.stream().reduce(ir::add);
  }

  /**
   * A mask of rank 2 or 3 marks the keys that a row or a query sees. One of rank 1 has the end of
   * each row's keys, and then maybe the start of each.
   */
  private static Node visible(
      NodeContext node, Emitter ir, Node mask, TensorType scores, Node keys) {
    int rank = mask.type().rank();
    if (rank == 2 || rank == 3) {
      Node marked = ir.unsqueeze(ir.call(Binary.GREATER, mask, 0), 1);
      return rank == 2 ? ir.unsqueeze(marked, 1) : marked;
    }
    if (rank != 1) {
      throw node.unsupported("with a mask of rank " + rank);
    }
    Dim batch = scores.size(0);
    Node bounds = ir.cast(mask, ElementType.I64);
    if (!mask.type().size(0).equals(batch.times(2))) {
      return ir.call(Binary.LESS, keys, ir.along(bounds, 0, 4));
    }
    return ir.call(
        Binary.AND,
        ir.call(Binary.LESS, keys, ir.along(ir.slice(bounds, 0, Dim.ZERO, batch), 0, 4)),
        ir.call(Binary.GREATER_OR_EQUAL, keys, ir.along(ir.slice(bounds, 0, batch, batch), 0, 4)));
  }

  /** The bias is added first, since it belongs to the matmul that gives the input. */
  private static List<Node> skipNorm(NodeContext node, Emitter ir) {
    Node sum = ir.add(ContribOperators.plusInput(node, ir, node.input(0, 1), 4), node.input(1));
    List<Integer> last = List.of(sum.type().rank() - 1);
    Node mean = ir.reduce(Reduce.REDUCE_MEAN, sum, last);
    Node variance = NormalizationOperators.variance(ir, sum, mean, last);
    Node deviation =
        ir.call(Unary.SQRT, ir.call(Binary.ADD, variance, node.real("epsilon", EPSILON)));
    Node y = normalize(node, ir, sum, node.input(2), node.optionalInput(3));
    return List.of(y, mean, ir.call(Unary.RECIPROCAL, deviation), sum);
  }

  private static List<Node> embed(NodeContext node, Emitter ir) {
    Node sum = embeddings(node, ir, node.optionalInput(8), (input, values) -> values);
    Node y = normalize(node, ir, sum, node.input(5), node.optionalInput(6));
    return List.of(y, maskLengths(node, ir), sum);
  }

  /** Inputs 2 to 6 are in 8 bits. Their scales are 6 inputs further on, and their zeros 11. */
  private static List<Node> quantizedEmbed(NodeContext node, Emitter ir) {
    BiFunction<Integer, Node, Node> floats =
        (input, values) -> QLinearOperators.dequantize(node, ir, values, input + 6, input + 11);
    Node y =
        normalize(
            node,
            ir,
            embeddings(node, ir, Optional.empty(), floats),
            floats.apply(5, node.input(5)),
            Optional.of(floats.apply(6, node.input(6))));
    return List.of(y, maskLengths(node, ir));
  }

  /** Sums the rows for words, positions and segments, each of which {@code floats} converts. */
  private static Node embeddings(
      NodeContext node,
      Emitter ir,
      Optional<Node> positions,
      BiFunction<Integer, Node, Node> floats) {
    Node ids = node.inputOfRank(0, 2);
    Node table = node.inputOfRank(3, 2);
    Node placed =
        positions
            .map(given -> ir.gather(table, given, 0))
            .orElseGet(() -> ir.slice(table, 0, Dim.ZERO, ids.type().size(1)));
    Node words = ir.gather(node.inputOfRank(2, 2), ids, 0);
    Node sum = ir.add(floats.apply(2, words), floats.apply(3, placed));
    return node.optionalInput(1)
        .map(segments -> ir.gather(node.inputOfRank(4, 2), segments, 0))
        .map(rows -> ir.add(sum, floats.apply(4, rows)))
        .orElse(sum);
  }

  /** Counts the ones in each row of the mask. Without a mask the counts are zero. */
  private static Node maskLengths(NodeContext node, Emitter ir) {
    if (node.optionalInput(7).isEmpty()) {
      return ir.expand(ir.scalar(ElementType.I32, 0), List.of(node.input(0).type().size(0)));
    }
    Node ones = ir.cast(ir.call(Binary.EQUAL, node.inputOfRank(7, 2), 1), ElementType.I32);
    return ir.flatten(ir.reduce(Reduce.REDUCE_SUM, ones, List.of(1)), 0);
  }

  private static Node normalize(
      NodeContext node, Emitter ir, Node x, Node scale, Optional<Node> shift) {
    return ir.call(
        OpCall.of(Normalization.LAYER_NORM)
            .with(Normalization.EPSILON, node.real("epsilon", EPSILON)),
        Lists.concat(List.of(x, scale), shift.stream().toList()));
  }
}
