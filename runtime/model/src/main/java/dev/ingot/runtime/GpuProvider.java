package dev.ingot.runtime;

import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.gpu.TiledMatmul;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.ServiceLoader;
import org.jetbrains.annotations.ApiStatus;

/**
 * The service through which {@code ingot-runtime-cuda} is found on the class path.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface GpuProvider {
  /**
   * Opens the GPU, loads the kernels and uploads the parameters.
   *
   * @param model the generated class, beside which its resources lie
   * @throws IngotException that says what to do, if the GPU cannot be used. Nothing is held then.
   */
  Backend open(Class<?> model, GpuCode code, Weights weights, LoadOptions options);

  /**
   * Counts the multiprocessors of {@code cuda:ordinal}.
   *
   * @throws IngotException if that GPU cannot be used
   */
  int multiprocessors(int ordinal);

  /**
   * Returns the compute capability of {@code cuda:ordinal}, in tenths.
   *
   * @throws IngotException if that GPU cannot be used
   */
  int capability(int ordinal);

  /** Returns the size of the GPU to plan a model for: its own here, or else a usual one. */
  static int multiprocessors(Class<?> model, int ordinal) {
    try {
      return of(model).multiprocessors(ordinal);
    } catch (IngotException absent) {
      return TiledMatmul.USUAL_MULTIPROCESSORS;
    }
  }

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
