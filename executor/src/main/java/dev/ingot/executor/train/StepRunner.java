package dev.ingot.executor.train;

import dev.ingot.executor.feed.Batch;
import dev.ingot.executor.train.step.StepGraph;
import dev.ingot.executor.train.update.Exchange;
import dev.ingot.executor.train.update.ParameterStore;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.ModelInternals;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.IngotException;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.stream.Collectors;

/** Runs the training steps of one thread, on tensors that it reuses. */
final class StepRunner {
  private final StepGraph step;
  private final Model model;
  private final ParameterStore parameterStore;
  private final Exchange exchange;
  private final ForwardProbe trial;
  private final OptionalInt fixedBatch;
  private final float[] view;
  private final float[] gradients;
  private final Map<String, Tensor> inputs = new HashMap<>();
  private final Map<String, Tensor> outputs = new HashMap<>();

  /** Takes the size that the graph fixes for its batches, if it does. */
  StepRunner(
      StepGraph step,
      Model model,
      ForwardProbe trial,
      ParameterStore parameterStore,
      Exchange exchange,
      OptionalInt fixedBatch) {
    this.trial = trial;
    this.step = step;
    this.model = model;
    this.parameterStore = parameterStore;
    this.exchange = exchange;
    this.fixedBatch = fixedBatch;
    this.view = parameterStore.view();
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

  Exchange exchange() {
    return exchange;
  }

  /** Takes one step, and returns the mean that the inspected value had before it. */
  double learn(Batch batch) {
    int size = feed(batch);
    exchange.refresh(view);
    ModelInternals.runTrainingStep(model, inputs, outputs, size - batch.size(), exchange);
    if (step.mask().isPresent() && batch.size() < size) {
      float undiluted = (float) size / batch.size();
      for (int i = 0; i < gradients.length; i++) {
        gradients[i] *= undiluted;
      }
    }
    double loss = scalar(step.loss());
    if (!Double.isFinite(loss)) {
      throw new IngotException("the loss is " + loss + ", which is not finite");
    }
    Optional<String> diverged = step.layout().notFinite(gradients);
    if (diverged.isPresent()) {
      throw new IngotException("the gradient of the loss for " + diverged.get() + " is not finite");
    }
    step.scaleStatistics(gradients, batch.size());
    exchange.descend(gradients, batch.size());
    return scalar(step.inspected());
  }

  /** Takes the parameters as they are, once no push is under way. */
  void refresh() {
    parameterStore.refresh(view);
  }

  /**
   * Returns the inputs and the results of {@link StepGraph#forward}. This changes no table and no
   * parameter.
   */
  Map<String, Tensor> forward(Batch batch) {
    feed(batch);
    Map<String, Tensor> values = new HashMap<>(inputs);
    values.putAll(trial.run(inputs));
    return values;
  }

  /** Returns the size of a batch once it is filled up. */
  int rows(Batch batch) {
    return fixedBatch.orElse(batch.size());
  }

  /** Sets the inputs, and returns their size. Copies fill a batch up if the graph fixes that. */
  private int feed(Batch batch) {
    Batch full = batch.filledTo(rows(batch));
    inputs.putAll(full.tensors());
    step.mask().ifPresent(mask -> inputs.put(mask.name(), mask.of(batch.size())));
    return full.size();
  }

  private double scalar(String name) {
    return Objects.requireNonNull(outputs.get(name)).getDouble(0);
  }
}
