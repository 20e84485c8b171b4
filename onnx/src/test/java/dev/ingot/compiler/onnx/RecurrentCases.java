package dev.ingot.compiler.onnx;

import static dev.ingot.compiler.onnx.OperatorCase.of;

import dev.ingot.ir.op.Recurrence;
import dev.ingot.tensor.Tensor;
import dev.ingot.tensor.random.RandomTensors;
import java.util.List;
import java.util.stream.Stream;

/** Uses of the recurrent operators. All have 5 steps, a batch of 3, 2 features and 4 units. */
final class RecurrentCases {
  private static final Tensor LENGTHS = Tensor.of(new int[] {5, 0, 2}, 3);

  private RecurrentCases() {}

  static Stream<OperatorCase> all() {
    return Stream.concat(
        Stream.of(Recurrence.values()).flatMap(RecurrentCases::shared),
        Stream.of(
            full(Recurrence.GRU, 2, "direction", "bidirectional", "linear_before_reset", 1),
            full(Recurrence.GRU, 1, "activations", List.of("HardSigmoid", "Softsign")),
            full(
                Recurrence.RNN,
                2,
                "direction",
                "bidirectional",
                "activations",
                List.of("Relu", "Tanh")),
            full(Recurrence.LSTM, 1, "input_forget", 1),
            full(Recurrence.LSTM, 2, "direction", "bidirectional").in(2, 12),
            plain(Recurrence.LSTM, 1).skip().skip().skip().skip().in(1, 12),
            full(
                Recurrence.LSTM,
                1,
                "activations",
                List.of("Sigmoid", "LeakyRelu", "ScaledTanh"),
                "activation_alpha",
                List.of(0.3, 1.5),
                "activation_beta",
                List.of(0.7))));
  }

  private static Stream<OperatorCase> shared(Recurrence op) {
    return Stream.of(
        plain(op, 1),
        full(op, 1, "direction", "reverse", "clip", 0.8),
        full(op, 2, "direction", "bidirectional"));
  }

  private static OperatorCase plain(Recurrence op, int directions, Object... attributes) {
    Object[] all = Stream.concat(Stream.of("hidden_size", 4), Stream.of(attributes)).toArray();
    RandomTensors random = new RandomTensors(3);
    return of(14, op.name(), all)
        .in(5, 3, 2)
        .constant(random.uniform(-1, 1, directions, 4L * op.gates(), 2))
        .constant(random.uniform(-1, 1, directions, 4L * op.gates(), 4))
        .outputs(1 + op.states());
  }

  /** Adds biases, lengths and initial states. */
  private static OperatorCase full(Recurrence op, int directions, Object... attributes) {
    OperatorCase use =
        plain(op, directions, attributes).in(directions, 8L * op.gates()).in(LENGTHS);
    for (int state = 0; state < op.states(); state++) {
      use.in(directions, 3, 4);
    }
    return use;
  }
}
