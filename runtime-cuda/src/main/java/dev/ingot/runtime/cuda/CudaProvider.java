package dev.ingot.runtime.cuda;

import dev.ingot.runtime.LoadOptions;
import dev.ingot.runtime.backend.Backend;
import dev.ingot.runtime.backend.GpuProvider;
import dev.ingot.runtime.gpu.GpuCode;
import dev.ingot.runtime.weights.Weights;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;

/** Offers this module to the runtime. It touches no JCuda class before a model needs one. */
public final class CudaProvider implements GpuProvider {
  @Override
  public Backend open(Class<?> model, GpuCode code, Weights weights, LoadOptions options) {
    String place = code.ptxResource() + " of " + model.getName();
    byte[] ptx;
    try (InputStream in = model.getResourceAsStream(code.ptxResource())) {
      if (in == null) {
        throw new IngotException(place + ": is not on the class path");
      }
      ptx = in.readAllBytes();
    } catch (IOException failure) {
      throw new IngotException(place + ": cannot be read: " + failure.getMessage(), failure);
    }
    try {
      return new CudaBackend(code, ptx, place, weights, options);
    } catch (NoClassDefFoundError missing) {
      throw new IngotException(
          "JCuda is not on the class path: add org.jcuda:jcuda and its natives", missing);
    }
  }
}
