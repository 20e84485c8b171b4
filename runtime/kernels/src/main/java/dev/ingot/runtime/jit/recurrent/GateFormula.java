package dev.ingot.runtime.jit.recurrent;

import dev.ingot.ir.op.OpCall;
import dev.ingot.ir.op.Recurrence;
import java.util.List;
import java.util.stream.IntStream;

/**
 * What a {@link RecurrentSteps} kernel computes from the sums of its gates.
 *
 * @param activations the lists of functions for the gates, the candidate and the cell, as far as
 *     the layer has those
 * @param coupled whether an LSTM's forget gate is 1 less its input gate
 * @param peeps whether an LSTM has peepholes
 */
public record GateFormula(
    PassKind kind, List<List<OpCall>> activations, boolean coupled, boolean peeps) {

  /** A step of a layer, or one of the two passes of a step. */
  public enum PassKind {
    RNN(0, 1),
    LSTM(0, 4),
    /** A GRU whose reset gate scales the candidate's product. */
    GRU(0, 3),
    /** The first pass of any other GRU. It gives the update gate, and the state after its reset. */
    GRU_RESET(0, 2),
    /** The second pass of such a GRU, whose product is with the state after its reset. */
    GRU_UPDATE(2, 1);

    private final int firstGate;
    private final int gates;

    PassKind(int firstGate, int gates) {
      this.firstGate = firstGate;
      this.gates = gates;
    }

    /** Returns the first of the layer's gates whose sums this needs. */
    public int firstGate() {
      return firstGate;
    }

    public int gates() {
      return gates;
    }
  }

  /** Returns the passes of each step of a call of {@code op}, in order. */
  public static List<GateFormula> passes(Recurrence op, OpCall call, boolean peeps) {
    List<PassKind> kinds =
        switch (op) {
          case RNN -> List.of(PassKind.RNN);
          case LSTM -> List.of(PassKind.LSTM);
          case GRU ->
              call.get(Recurrence.RESET_AFTER)
                  ? List.of(PassKind.GRU)
                  : List.of(PassKind.GRU_RESET, PassKind.GRU_UPDATE);
        };
    List<List<OpCall>> activations =
        IntStream.range(0, op.usualActivations().size())
            .mapToObj(index -> op.activation(call, index))
            .toList();
    boolean coupled = op == Recurrence.LSTM && call.get(Recurrence.COUPLED);
    return kinds.stream().map(kind -> new GateFormula(kind, activations, coupled, peeps)).toList();
  }
}
