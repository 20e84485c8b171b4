package dev.ingot.executor.train;

import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.feed.Batches;
import dev.ingot.executor.train.step.StepGraph;
import dev.ingot.executor.work.Tally;
import dev.ingot.executor.work.ValidationMetrics;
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
  private final StepRunner runner;
  private final BadLines badLines;
  private final Metrics metrics = new Metrics();
  private Tally tally = Tally.NONE;

  private Validation(StepGraph step, StepRunner runner, BadLines badLines) {
    this.step = step;
    this.runner = runner;
    this.badLines = badLines;
  }

  /** Measures the parameters as they are now. */
  static ValidationMetrics run(
      List<Path> files,
      Function<Path, Batches> open,
      StepGraph step,
      StepRunner runner,
      BadLines badLines) {
    Validation pass = new Validation(step, runner, badLines);
    runner.refresh();
    for (Path file : files) {
      try (Batches batches = open.apply(file)) {
        for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
          pass.measure(batch);
        }
      }
    }
    return new ValidationMetrics(pass.tally, pass.metrics.accuracy(), pass.metrics.auc());
  }

  private void measure(Batch batch) {
    double loss = 0;
    if (batch.size() > 0) {
      Map<String, Tensor> values;
      try {
        values = runner.forward(batch);
      } catch (RefusedValueException refusal) {
        measure(badLines.withoutRefused(batch, runner).orElseThrow(() -> refusal));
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
                      runner.rows(batch)));
    }
    tally = tally.plus(new Tally(batch.size(), badLines.note(batch), loss * batch.size()));
  }
}
