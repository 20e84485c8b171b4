package dev.ingot.executor.train;

import dev.ingot.executor.feed.Batch;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** One thread's tensors, with which it learns from one batch after another. */
final class Stepper {
  private final StepGraph step;
  private final Model model;
  private final Learner learner;
  private final Trial trial;
  private final OptionalInt fixedBatch;
  private final float[] view;
  private final float[] gradients;
  private final Map<String, Tensor> inputs = new HashMap<>();
  private final Map<String, Tensor> outputs = new HashMap<>();

  /** Takes the size that the graph fixes for its batches, if it does. */
  Stepper(StepGraph step, Model model, Trial trial, Learner learner, OptionalInt fixedBatch) {
    this.trial = trial;
    this.step = step;
    this.model = model;
    this.learner = learner;
    this.fixedBatch = fixedBatch;
    this.view = learner.view();
    this.gradients = new float[view.length];
    inputs.putAll(step.layout().views(Tensor.of(view, view.length)));
    inputs
        .keySet()
        .retainAll(model.inputs().stream().map(TensorSpec::name).collect(Collectors.toSet()));
    step.layout()
        .views(Tensor.of(gradients, gradients.length))
        .forEach((name, tensor) -> outputs.put(step.gradientOf(name), tensor));
    // The other outputs are the means, and a count for each push.
    model
        .outputs()
        .forEach(
            scalar ->
                outputs.computeIfAbsent(scalar.name(), any -> Tensor.zeros(scalar.elementType())));
  }

  /** Takes one step, and returns the mean that the inspected value had before it. */
  double learn(Batch batch) {
    Batch full = filled(batch);
    inputs.putAll(full.tensors());
    learner.refresh(view);
    model.runPadded(inputs, outputs, full.size() - batch.size());
    double loss = scalar(step.loss());
    if (!Double.isFinite(loss)) {
      throw new IngotException("the loss is " + loss + ", which is not finite");
    }
    Optional<String> diverged = step.layout().notFinite(gradients);
    if (diverged.isPresent()) {
      throw new IngotException("the gradient of the loss for " + diverged.get() + " is not finite");
    }
    learner.descend(gradients, batch.size());
    return scalar(step.inspected());
  }

  /**
   * Returns a batch without the examples that the model refuses. This changes no table and no
   * parameter.
   */
  Batch withoutRefused(Batch batch) {
    return batch.withoutRefused(
        single -> {
          inputs.putAll(filled(single).tensors());
          trial.run(inputs);
        });
  }

  /** A short batch repeats its examples if the graph allows no other size. */
  private Batch filled(Batch batch) {
    return batch.filledTo(fixedBatch.orElse(batch.size()));
  }

  private double scalar(String name) {
    return Objects.requireNonNull(outputs.get(name)).getDouble(0);
  }
}
