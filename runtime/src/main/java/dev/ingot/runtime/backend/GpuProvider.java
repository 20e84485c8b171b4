package dev.ingot.runtime.backend;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.ServiceLoader;

/** The service through which {@code ingot-runtime-cuda} is found on the class path. */
public interface GpuProvider {
  /**
   * Opens the GPU, loads the kernels and uploads the parameters.
   *
   * @param model the generated class, beside which its resources lie
   * @throws IngotException that says what to do, if the GPU cannot be used. Nothing is held then.
   */
  Backend open(Class<?> model, GpuCode code, Weights weights, LoadOptions options);

  /** Finds the provider that the class loader of {@code model} sees. */
  static GpuProvider of(Class<?> model) {
    return ServiceLoader.load(GpuProvider.class, model.getClassLoader())
        .findFirst()
        .orElseThrow(
            () ->
                new IngotException(
                    model.getName()
                        + " is compiled for a GPU: add dev.ingot:ingot-runtime-cuda to the class"
                        + " path, or unpack the ingot-cuda archive over the command's"));
  }
}
