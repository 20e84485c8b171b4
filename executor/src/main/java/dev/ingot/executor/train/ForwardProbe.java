package dev.ingot.executor.train;

import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.Tensor;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The forward part of a step, which pushes nothing. It measures held-out data, and tells which
 * example of a batch the step has refused. Most jobs never need it, so it is compiled on first use.
 */
final class ForwardProbe implements AutoCloseable {
  private final Supplier<Model> loader;
  private @Nullable Model model;

  ForwardProbe(Supplier<Model> loader) {
    this.loader = loader;
  }

  /** Runs on those of a step's inputs that it needs. */
  synchronized Map<String, Tensor> run(Map<String, Tensor> inputs) {
    if (model == null) {
      model = loader.get();
    }
    return model.run(
        model.inputs().stream()
            .collect(Collectors.toMap(TensorSpec::name, input -> inputs.get(input.name()))));
  }

  @Override
  public synchronized void close() {
    if (model != null) {
      model.close();
    }
  }
}
