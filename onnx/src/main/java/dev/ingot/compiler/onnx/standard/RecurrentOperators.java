package dev.ingot.compiler.onnx.standard;

import dev.ingot.compiler.onnx.importer.Emitter;
import dev.ingot.compiler.onnx.importer.NodeContext;
import dev.ingot.compiler.onnx.importer.Operator;
import dev.ingot.ir.graph.Node;
import dev.ingot.ir.op.Binary;
import dev.ingot.ir.op.Matmul;
import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import dev.ingot.ir.op.Recurrence.Direction;
import dev.ingot.ir.type.Dim;
import dev.ingot.tensor.ElementType;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Recurrent layers. Each is one matmul for the inputs of all steps, and a {@link Recurrence}. */
public final class RecurrentOperators {
  public static final String ATTRIBUTES =
      "activations activation_alpha activation_beta clip direction hidden_size";

  public static final List<Operator> ALL =
      List.of(
          layer(Recurrence.RNN).inputs(6),
          layer(Recurrence.GRU).inputs(6).attributes("linear_before_reset"),
          layer(Recurrence.LSTM).inputs(8).attributes("input_forget"));

  private static final int BIAS = 3;
  private static final int LENGTHS = 4;
  private static final int FIRST_STATE = 5;
  private static final int PEEPHOLES = 7;

  private final NodeContext node;
  private final Emitter ir;
  private final Recurrence op;
  private final Direction direction;
  private final boolean batchFirst;

  /** The input, as {@code [steps, batch, features]}. */
  private final Node x;

  public RecurrentOperators(NodeContext node, Emitter ir, Recurrence op) {
    this.node = node;
    this.ir = ir;
    this.op = op;
    direction = node.choice("direction", Direction.FORWARD);
    batchFirst = node.flag("layout", false);
    x = swapBatch(node.inputOfRank(0, 3));
  }

  private static Operator layer(Recurrence op) {
    return Operator.ofMany(
            op.name(),
            (node, ir) ->
                new RecurrentOperators(node, ir, op)
                    .lower(node.inputOfRank(1, 3), node.inputOfRank(2, 3)))
        .attributes(ATTRIBUTES)
        .attributes("layout output_sequence");
  }

  /** Returns the layer's outputs, given its weights for the input and for the hidden state. */
  public List<Node> lower(Node w, Node r) {
    Dim hidden = r.type().size(2);
    node.check(
        !node.has("hidden_size") || !hidden.isConstant() || hidden.is(node.integer("hidden_size")),
        "has a hidden_size that does not fit its weights, as " + NodeContext.describe(r));
    Dim gates = hidden.times(op.gates());
    Dim directions = Dim.of(direction.count());
    Optional<Node> biases =
        node.optionalInput(BIAS).map(b -> ir.reshape(b, List.of(directions, gates.times(2))));
    List<Node> factors = new ArrayList<>(List.of(x));
    factors.add(ir.reshape(w, 0, 2, List.of(directions.times(gates))));
    biases.ifPresent(both -> factors.add(ir.flatten(inputBias(both, hidden), 0)));
    Node projected =
        ir.reshape(ir.call(OpCall.of(Matmul.LINEAR), factors), 2, 3, List.of(directions, gates));

    List<Node> operands = new ArrayList<>(List.of(projected, r));
    for (int state = 0; state < op.states(); state++) {
      operands.add(
          node.optionalInput(FIRST_STATE + state).isPresent()
              ? swapBatch(node.inputOfRank(FIRST_STATE + state, 3))
              : zeros(List.of(directions, x.type().size(1), hidden)));
    }
    if (op == Recurrence.GRU) {
      operands.add(
          biases
              .map(both -> ir.slice(both, 1, hidden.times(5), hidden))
              .orElseGet(() -> zeros(List.of(directions, hidden))));
    }
    Optional<Node> lengths = lengths();
    Optional<Node> mask =
        lengths.map(ends -> ir.call(Binary.LESS, ir.unsqueeze(ir.iota(steps()), 1), ends));
    if (mask.isPresent() || node.optionalInput(PEEPHOLES).isPresent()) {
      operands.add(mask.orElseGet(() -> ir.scalar(ElementType.BOOL, 1)));
    }
    node.optionalInput(PEEPHOLES).ifPresent(operands::add);
    return outputs(recur(operands), mask, lengths);
  }

  /** Sums the two biases of each gate. A GRU's reset gate stands between those of its candidate. */
  private Node inputBias(Node both, Dim hidden) {
    Dim gates = hidden.times(op.gates());
    Dim summed = op == Recurrence.GRU ? hidden.times(2) : gates;
    return ir.add(
        ir.slice(both, 1, Dim.ZERO, gates),
        ir.pad(ir.slice(both, 1, gates, summed), 1, Dim.ZERO, gates.minus(summed), 0));
  }

  /** Returns the length of each row. A call refuses one that is negative or beyond the steps. */
  private Optional<Node> lengths() {
    return node.optionalInput(LENGTHS)
        .map(given -> ir.cast(node.inputOfRank(LENGTHS, 1), ElementType.I64))
        .map(given -> IndexOperators.checked(ir, given, steps().plus(1)));
  }

  /** Directions whose activations differ become an op each. */
  private Node recur(List<Node> operands) {
    List<OpCall> calls = RecurrentActivations.read(node, op, direction.count());
    if (calls.stream().distinct().count() == 1) {
      return ir.call(call(calls.get(0), direction), operands);
    }
    List<Node> halves = new ArrayList<>();
    for (Direction half : List.of(Direction.FORWARD, Direction.REVERSE)) {
      List<Node> own = new ArrayList<>(operands);
      for (int i = 0; i < own.size(); i++) {
        if (i != op.mask()) {
          own.set(i, ir.slice(own.get(i), i == 0 ? 2 : 0, Dim.of(halves.size()), Dim.ONE));
        }
      }
      halves.add(ir.call(call(calls.get(halves.size()), half), own));
    }
    return ir.concat(halves, 2);
  }

  private OpCall call(OpCall activated, Direction order) {
    OpCall call =
        activated
            .with(Recurrence.DIRECTION, order)
            .with(Recurrence.CLIP, node.real("clip", Float.POSITIVE_INFINITY));
    return switch (op) {
      case RNN -> call;
      case GRU -> call.with(Recurrence.RESET_AFTER, node.flag("linear_before_reset", false));
      case LSTM -> call.with(Recurrence.COUPLED, node.flag("input_forget", false));
    };
  }

  /** Past a row's length its outputs are zero, and so are the final states of an empty row. */
  private List<Node> outputs(Node result, Optional<Node> mask, Optional<Node> lengths) {
    Node all = ir.slice(result, 0, Dim.ZERO, steps());
    Node y =
        mask.map(active -> ir.keepWhere(ir.unsqueeze(ir.unsqueeze(active, 2), 3), all, 0))
            .orElse(all);
    List<Node> outputs = new ArrayList<>();
    outputs.add(batchFirst ? ir.swapAxes(y, 0, 1) : ir.swapAxes(y, 1, 2));
    for (int state = 0; state < op.states(); state++) {
      Node last = ir.squeeze(ir.slice(result, 0, steps().plus(state), Dim.ONE), List.of(0));
      Node kept =
          lengths
              .map(ends -> ir.keepWhere(ir.along(ir.call(Binary.GREATER, ends, 0), 0, 3), last, 0))
              .orElse(last);
      outputs.add(batchFirst ? kept : ir.swapAxes(kept, 0, 1));
    }
    return outputs;
  }

  private Dim steps() {
    return x.type().size(0);
  }

  /** Moves the batch to the second axis, if the layer has it first. */
  private Node swapBatch(Node value) {
    return batchFirst ? ir.swapAxes(value, 0, 1) : value;
  }

  private Node zeros(List<Dim> shape) {
    return ir.expand(Node.literal(0), shape);
  }
}
