package dev.ingot.runtime.cuda;

import dev.ingot.runtime.Backend;
import dev.ingot.runtime.GpuProvider;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.util.function.Supplier;

/** Offers this module to the runtime. It touches no JCuda class before a model needs one. */
public final class CudaProvider implements GpuProvider {
  @Override
  public Backend open(Class<?> model, GpuCode code, Weights weights, LoadOptions options) {
    return withJcuda(() -> new CudaBackend(model, code, weights, options));
  }

  @Override
  public int capability(int ordinal) {
    return withJcuda(() -> Gpu.capabilityOf(ordinal));
  }

  @Override
  public int multiprocessors(int ordinal) {
    return withJcuda(
        () -> {
          try (Gpu gpu = new Gpu(ordinal)) {
            return gpu.multiprocessors();
          }
        });
  }

  private static <T> T withJcuda(Supplier<T> work) {
    try {
      return work.get();
    } catch (NoClassDefFoundError missing) {
      throw new IngotException(
          "JCuda is not on the class path: add org.jcuda:jcuda and its natives", missing);
    }
  }
}
