package dev.ingot.benchmarks.trial;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.Model;
import dev.ingot.runtime.TensorSpec;
import dev.ingot.tensor.Tensor;
import java.util.HashMap;
import java.util.Map;

/** A compiled class that is on the class path. */
final class IngotModel implements Loaded {
  private final Model model;

  IngotModel(String className, Protocol protocol) throws ReflectiveOperationException {
    Protocol.Threads threads = protocol.threads();
    model =
        (Model)
            Class.forName(className)
                .getMethod("load", LoadOptions.class)
                .invoke(
                    null,
                    LoadOptions.defaults()
                        .withThreads(threads.perCall())
                        .withStreams(threads.total() / threads.perCall()));
  }

  /** An input that was compiled in as a constant is left out. */
  @Override
  public PreparedCall prepare(Map<String, Tensor> inputs) {
    Map<String, Tensor> wanted = new HashMap<>();
    for (TensorSpec input : model.inputs()) {
      wanted.put(input.name(), inputs.get(input.name()));
    }
    return () -> model.run(wanted);
  }
}
