package dev.ingot.executor.conf;

import dev.ingot.ir.op.Loss;
import java.util.Optional;

/**
 * A loss that a job adds to a graph that has none, with a new input for the labels.
 *
 * @param prediction the value that is compared with the labels
 * @param label the name of the new input
 */
public record LossFunction(Loss op, Setting<String> prediction, Setting<String> label) {
  static Optional<LossFunction> read(ConfigBlock train) {
    return train
        .optional("loss_function", Loss.class)
        .map(op -> new LossFunction(op.value(), train.text("prediction"), train.text("label")));
  }
}
