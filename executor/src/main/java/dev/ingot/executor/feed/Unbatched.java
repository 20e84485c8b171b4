package dev.ingot.executor.feed;

import dev.ingot.runtime.Model;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/** Calls a model that has no axis for the examples, such as a detector, as if on a batch of one. */
public final class Unbatched {
  private Unbatched() {}

  /** Takes a batch of one example of {@linkplain Field#whole whole} inputs, and returns one. */
  public static Map<String, Tensor> run(Model model, Map<String, Tensor> batch) {
    Map<String, Tensor> inputs = new HashMap<>(batch);
    inputs.replaceAll(
        (name, input) ->
            input.isRagged()
                ? input
                : input.reshape(Arrays.copyOfRange(input.shape(), 1, input.rank())));
    Map<String, Tensor> outputs = new HashMap<>(model.run(inputs));
    outputs.replaceAll((name, output) -> output.reshape(1, output.elementCount()));
    return outputs;
  }
}
