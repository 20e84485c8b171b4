package dev.ingot.ir.op;

import dev.ingot.ir.list.Lists;
import dev.ingot.ir.type.Dim;
import dev.ingot.ir.type.TensorType;
import dev.ingot.tensor.Tensor;
import java.util.List;

/**
 * The sequential part of a recurrent layer. The matmul of its inputs needs no order, so it is a
 * {@code linear} of its own, for all steps at once.
 *
 * <p>Each op starts with these operands:
 *
 * <ul>
 *   <li>{@code x}: the inputs' share of each gate, as {@code [steps, batch, directions, gates *
 *       hidden]}
 *   <li>{@code r}: the recurrent weights, as {@code [directions, gates * hidden, hidden]}
 *   <li>{@code h}: the initial hidden state, as {@code [directions, batch, hidden]}
 * </ul>
 *
 * <p>The result is {@code [steps + states, batch, directions, hidden]}: the hidden state after each
 * step, and then each state as it is at the end. Where the {@code bool} mask, which broadcasts into
 * {@code [steps, batch]}, is false, a step keeps the states as they are.
 */
public enum Recurrence implements Op {
  /** {@code rnn(x, r, h, mask?)} has one gate, which is the next state. */
  RNN(1, 1, 3, List.of(Activation.TANH)),

  /**
   * {@code gru(x, r, h, bias, mask?)} has the gates update, reset and candidate. The bias, which is
   * {@code [directions, hidden]}, is added to the candidate's recurrent matmul.
   */
  GRU(3, 1, 4, List.of(Activation.SIGMOID, Activation.TANH)),

  /**
   * {@code lstm(x, r, h, c, mask?, peepholes?)} has the gates input, output, forget and candidate.
   * The peepholes, which are {@code [directions, 3 * hidden]}, show the cell to the first three.
   */
  LSTM(4, 2, 4, List.of(Activation.SIGMOID, Activation.TANH, Activation.TANH));

  /** The order of the steps. A bidirectional layer has a forward direction and a reverse one. */
  public enum Direction {
    FORWARD,
    REVERSE,
    BIDIRECTIONAL;

    public int count() {
      return this == BIDIRECTIONAL ? 2 : 1;
    }

    /** Tells whether direction number {@code index} starts at the last step. */
    public boolean reverses(int index) {
      return this == REVERSE || index == 1;
    }
  }

  /** A function of a gate, with up to two parameters. */
  public enum Activation {
    SIGMOID,
    TANH,
    RELU,
    SOFTSIGN,
    SOFTPLUS,
    ELU,
    LEAKY_RELU,
    THRESHOLDED_RELU,
    HARDSIGMOID,
    /** {@code alpha * x + beta}. */
    AFFINE,
    /** {@code alpha * tanh(beta * x)}. */
    SCALED_TANH;

    private List<OpCall> calls(float alpha, float beta) {
      return switch (this) {
        case SIGMOID -> List.of(Unary.SIGMOID.with());
        case TANH -> List.of(Unary.TANH.with());
        case RELU -> List.of(Unary.RELU.with());
        case SOFTSIGN -> List.of(Composite.SOFTSIGN.with());
        case SOFTPLUS -> List.of(Unary.SOFTPLUS.with());
        case ELU -> List.of(Unary.ELU.with(alpha));
        case LEAKY_RELU -> List.of(Unary.LEAKY_RELU.with(alpha));
        case THRESHOLDED_RELU -> List.of(Composite.THRESHOLDED_RELU.with(alpha));
        case HARDSIGMOID -> List.of(Unary.HARDSIGMOID.with(alpha, beta));
        case AFFINE -> List.of(Lowered.affine(alpha, beta));
        case SCALED_TANH ->
            List.of(Lowered.affine(beta, 0), Unary.TANH.with(), Lowered.affine(alpha, 0));
      };
    }
  }

  public static final Attribute<Direction> DIRECTION =
      Attribute.optional("direction", Codec.choice(Direction.class), Direction.FORWARD);

  /**
   * The functions of the gates, of the candidate and of the cell, as far as the op has those. If it
   * is empty they are the {@link #usualActivations}.
   */
  public static final Attribute<List<Activation>> ACTIVATIONS =
      Attribute.optional("activations", Codec.listOf(Codec.choice(Activation.class)), List.of());

  /** The first parameter of each activation. */
  public static final Attribute<List<Float>> ALPHAS = Attribute.perAxis("alphas", Codec.REAL, 0f);

  /** The second parameter of each activation. */
  public static final Attribute<List<Float>> BETAS = Attribute.perAxis("betas", Codec.REAL, 0f);

  /** The bound on the magnitude of a gate before its activation. */
  public static final Attribute<Float> CLIP =
      Attribute.optional("clip", Codec.REAL, Float.POSITIVE_INFINITY);

  /** Whether a GRU's reset gate scales the candidate's matmul, and not the state before it. */
  public static final Attribute<Boolean> RESET_AFTER =
      Attribute.optional("reset_after", Codec.FLAG, false);

  /** Whether an LSTM's forget gate is 1 less its input gate. */
  public static final Attribute<Boolean> COUPLED = Attribute.optional("coupled", Codec.FLAG, false);

  /** The position of an LSTM's peepholes among its operands. */
  public static final int PEEPHOLES = 5;

  private final int gates;
  private final int states;
  private final int mask;
  private final List<Activation> usualActivations;

  Recurrence(int gates, int states, int mask, List<Activation> usualActivations) {
    this.gates = gates;
    this.states = states;
    this.mask = mask;
    this.usualActivations = usualActivations;
  }

  public int gates() {
    return gates;
  }

  /** Returns how many states pass from step to step. Their operands start with the third. */
  public int states() {
    return states;
  }

  /** Returns the position of the mask among the operands. */
  public int mask() {
    return mask;
  }

  public List<Activation> usualActivations() {
    return usualActivations;
  }

  /**
   * Returns activation number {@code index} of a call as a sequence of functions, with the clip.
   */
  public List<OpCall> activation(OpCall call, int index) {
    List<Activation> stated = call.get(ACTIVATIONS);
    List<OpCall> chain =
        (stated.isEmpty() ? usualActivations : stated)
            .get(index)
            .calls(parameter(call.get(ALPHAS), index), parameter(call.get(BETAS), index));
    float clip = call.get(CLIP);
    // The third activation is the cell's, which is no gate.
    return clip == Float.POSITIVE_INFINITY || index == 2
        ? chain
        : Lists.concat(List.of(Unary.CLIP.with(-clip, clip)), chain);
  }

  private static float parameter(List<Float> values, int index) {
    return values.isEmpty() ? 0 : values.get(index);
  }

  @Override
  public Signature signature() {
    return switch (this) {
      case RNN -> Signature.of(3, DIRECTION, ACTIVATIONS, ALPHAS, BETAS, CLIP).upTo(4);
      case GRU -> Signature.of(4, DIRECTION, ACTIVATIONS, ALPHAS, BETAS, CLIP, RESET_AFTER).upTo(5);
      case LSTM -> Signature.of(4, DIRECTION, ACTIVATIONS, ALPHAS, BETAS, CLIP, COUPLED).upTo(6);
    };
  }

  @Override
  public TensorType infer(Inference in) {
    in.expectRank(0, 4, 4);
    in.expectRank(1, 3, 3);
    Dim steps = in.type(0).size(0);
    Dim batch = in.type(0).size(1);
    Dim directions = Dim.of(in.get(DIRECTION).count());
    Dim hidden = in.type(1).size(2);
    in.expectFloats(0, List.of(steps, batch, directions, hidden.times(gates)));
    in.expectFloats(1, List.of(directions, hidden.times(gates), hidden));
    for (int state = 0; state < states; state++) {
      in.expectFloats(2 + state, List.of(directions, batch, hidden));
    }
    if (this == GRU) {
      in.expectFloats(3, List.of(directions, hidden));
    }
    if (in.count() > mask) {
      TensorType flags = in.expectElement(mask, ElementTypes.TRUTH);
      in.expectBroadcastInto(mask, flags.withShape(List.of(steps, batch)));
    }
    if (in.count() > PEEPHOLES) {
      in.expectFloats(PEEPHOLES, List.of(directions, hidden.times(3)));
    }
    int functions = usualActivations.size();
    in.perAxis(ACTIVATIONS, functions, Activation.TANH);
    in.perAxis(ALPHAS, functions, 0f);
    in.perAxis(BETAS, functions, 0f);
    in.expect(in.get(CLIP) > 0, () -> "a clip above 0, but has " + in.get(CLIP));
    return in.type(0).withShape(List.of(steps.plus(states), batch, directions, hidden));
  }

  @Override
  public Tensor evaluate(Evaluation in) {
    Tensor y = in.allocate();
    for (int row = 0; row < y.size(1); row++) {
      for (int direction = 0; direction < y.size(2); direction++) {
        new RecurrentCell(this, in, row, direction).run(y);
      }
    }
    return y;
  }
}
