package dev.ingot.executor.train;

import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.work.Measures;
import dev.ingot.executor.work.Tally;
import dev.ingot.tensor.RefusedValueException;
import dev.ingot.tensor.Tensor;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** A pass over held-out data, which changes no parameter and no table. */
final class Validation {
  private final StepGraph step;
  private final Stepper stepper;
  private final BadLines badLines;
  private final Metrics metrics = new Metrics();
  private Tally tally = Tally.NONE;

  private Validation(StepGraph step, Stepper stepper, BadLines badLines) {
    this.step = step;
    this.stepper = stepper;
    this.badLines = badLines;
  }

  /** Measures the parameters as they are now. */
  static Measures run(
      List<Path> files,
      Function<Path, Batches> open,
      StepGraph step,
      Stepper stepper,
      BadLines badLines) {
    Validation pass = new Validation(step, stepper, badLines);
    stepper.refresh();
    for (Path file : files) {
      try (Batches batches = open.apply(file)) {
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
          pass.measure(batch);
        }
      }
    }
    return new Measures(pass.tally, pass.metrics.accuracy(), pass.metrics.auc());
  }

  private void measure(Batch batch) {
    double loss = 0;
    if (batch.size() > 0) {
      Map<String, Tensor> values;
      try {
        values = stepper.forward(batch);
      } catch (RefusedValueException refusal) {
        measure(badLines.withoutRefused(batch, stepper).orElseThrow(() -> refusal));
        return;
      }
      loss = Objects.requireNonNull(values.get(step.loss())).getDouble(0);
      step.supervision()
          .ifPresent(
              compared ->
                  metrics.add(
                      compared.op(),
                      Objects.requireNonNull(values.get(compared.prediction().name())),
                      Objects.requireNonNull(values.get(compared.truth().name())),
                      batch.size(),
                      stepper.rows(batch)));
    }
    tally = tally.plus(new Tally(batch.size(), badLines.note(batch), loss * batch.size()));
  }
}
