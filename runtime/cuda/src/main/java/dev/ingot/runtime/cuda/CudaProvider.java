package dev.ingot.runtime.cuda;

import dev.ingot.runtime.Backend;
import dev.ingot.runtime.GpuProvider;
import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.io.InputStream;
import java.util.function.Supplier;

/** Offers this module to the runtime. It touches no JCuda class before a model needs one. */
public final class CudaProvider implements GpuProvider {
  @Override
  public Backend open(Class<?> model, GpuCode code, Weights weights, LoadOptions options) {
    String place = Resources.place(model, code.ptxResource());
    byte[] ptx = Resources.read(model, code.ptxResource(), InputStream::readAllBytes);
    return withJcuda(() -> new CudaBackend(code, ptx, place, weights, options));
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
