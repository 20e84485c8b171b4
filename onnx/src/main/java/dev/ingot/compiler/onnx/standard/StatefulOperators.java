package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.list.Lists;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Convolution;
import dev.ingot.ir.op.Indexing;
import dev.ingot.ir.op.LinearAttention;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Unary;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The layers of language models that pass a state of fixed size from one call to the next. */
public final class StatefulOperators {
  private enum Gating {
    NONE,
    SILU,
    SWISH
  }

  private enum UpdateRule {
    LINEAR,
    GATED,
    DELTA,
    GATED_DELTA
  }

  private enum WriteMode {
    LINEAR,
    CIRCULAR
  }

  public static final List<Operator> ALL =
      List.of(
          Operator.ofMany("CausalConvWithState", StatefulOperators::causalConv)
              .inputs(4)
              .attributes("activation"),
          Operator.ofMany("LinearAttention", StatefulOperators::linearAttention)
              .inputs(6)
              .attributes("chunk_size kv_num_heads q_num_heads scale update_rule"),
          Operator.of("TensorScatter", StatefulOperators::tensorScatter)
              .inputs(3)
              .attributes("axis mode"));

  private StatefulOperators() {}

  private static List<Node> causalConv(NodeContext node, Emitter ir) {
    Node x = node.inputOfRank(0, 3);
    Node w = node.inputOfRank(1, 3);
    Dim channels = w.type().size(0);
    if (!channels.isConstant()) {
      throw node.needsFixed("with any number of channels", List.of(channels));
    }
    Dim history = w.type().size(2).plus(-1);
    Node all =
        node.optionalInput(3)
            .map(past -> ir.reshape(past, x.type().withSize(2, history).shape()))
            .map(past -> ir.concat(List.of(past, x), 2))
            .orElseGet(() -> ir.pad(x, 2, history, Dim.ZERO, 0));
    Node y =
        ir.call(
            OpCall.of(Convolution.CONV).with(Convolution.GROUPS, (int) channels.value()),
            Lists.concat(List.of(all, w), node.optionalInput(2).stream().toList()));
    return List.of(
        node.choice("activation", Gating.NONE) == Gating.NONE ? y : ir.call(Unary.SILU, y),
        ir.slice(all, 2, x.type().size(2), history));
  }

  private static List<Node> linearAttention(NodeContext node, Emitter ir) {
    UpdateRule rule = node.choice("update_rule", UpdateRule.GATED_DELTA);
    boolean gated = rule == UpdateRule.GATED || rule == UpdateRule.GATED_DELTA;
    boolean delta = rule == UpdateRule.DELTA || rule == UpdateRule.GATED_DELTA;
    node.check(
        node.optionalInput(4).isPresent() == gated && node.optionalInput(5).isPresent() == delta,
        "expects a decay with just the gated rules, and a beta with just the delta rules");
    int heads = node.positive("kv_num_heads");
    int queryHeads = node.positive("q_num_heads");
    node.check(queryHeads % heads == 0, "expects q_num_heads to be a multiple of kv_num_heads");
    Dim group = Dim.of(queryHeads / heads);
    Node k = byHead(ir, node.inputOfRank(1, 3), heads);
    Node v = byHead(ir, node.inputOfRank(2, 3), heads);
    Dim keys = k.type().size(2);
    Dim values = v.type().size(2);
    Node q = ir.reshape(byHead(ir, node.inputOfRank(0, 3), heads), 2, 3, List.of(group, keys));
    List<Dim> stateShape = List.of(k.type().size(0), keys, values);
    Node state =
        node.optionalInput(3)
            .map(past -> ir.reshape(past, stateShape))
            .orElseGet(() -> ir.expand(Node.literal(0), stateShape));
    Node decay =
        gated ? ir.call(Unary.EXP, byHead(ir, node.inputOfRank(4, 3), heads)) : Node.literal(1);
    List<Node> operands =
        new ArrayList<>(List.of(q, k, v, state, ir.expand(decay, k.type().shape())));
    if (delta) {
      Node beta = node.inputOfRank(5, 3);
      Node perHead = ir.expand(beta, beta.type().withSize(2, Dim.of(heads)).shape());
      operands.add(ir.flatten(byHead(ir, perHead, heads), 1));
    }
    Node both = ir.call(OpCall.of(LinearAttention.LINEAR_ATTENTION), operands);
    Node result = ir.reshape(both, 0, 1, List.of(node.input(0).type().size(0), Dim.of(heads)));
    Dim steps = k.type().size(1);
    Node rows = ir.slice(result, 2, Dim.ZERO, steps.times(group));
    Node y = ir.flatten(ir.swapAxes(ir.reshape(rows, 2, 3, List.of(steps, group)), 1, 2), 2);
    float scale = node.real("scale", 0);
    return List.of(
        scale == 0 ? Heads.overRootOf(ir, y, keys) : ir.call(Binary.MUL, y, scale),
        ir.slice(result, 2, steps.times(group), keys));
  }

  /** Turns {@code [batch, steps, heads * width]} into {@code [batch * heads, steps, width]}. */
  private static Node byHead(Emitter ir, Node x, int heads) {
    Node split = Heads.split(ir, x, Dim.of(heads));
    return ir.reshape(split, 0, 2, List.of(x.type().size(0).times(heads)));
  }

  private static Node tensorScatter(NodeContext node, Emitter ir) {
    int axis = node.axis(-2);
    node.check(axis > 0, "cannot write along the batch axis");
    Node cache = ir.swapAxes(node.input(0), 1, axis);
    Node update = ir.swapAxes(node.inputOfRank(1, cache.type().rank()), 1, axis);
    List<Dim> written = update.type().shape().subList(0, 2);
    Node steps = ir.iota(written.get(1));
    Node positions =
        node.optionalInput(2)
            .map(starts -> ir.add(ir.unsqueeze(node.inputOfRank(2, 1), 1), steps))
            .orElse(steps);
    Node wrapped =
        node.choice("mode", WriteMode.LINEAR) == WriteMode.CIRCULAR
            ? ir.call(Binary.MOD, positions, ir.scalar(ElementType.I64, cache.type().size(1)))
            : positions;
    List<Node> coordinates =
        Stream.of(ir.unsqueeze(ir.iota(written.get(0)), 1), wrapped)
            .map(coordinate -> ir.unsqueeze(ir.expand(coordinate, written), 2))
            .toList();
    return ir.swapAxes(
        ir.call(Indexing.SCATTER_ND, cache, ir.concat(coordinates, 2), update), 1, axis);
  }
}
