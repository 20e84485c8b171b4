package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.Gpu;
import dev.ingot.runtime.cuda.driver.KernelModule;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.runtime.weights.Resources;
import dev.ingot.tensor.IngotException;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Picks among a model's resources the kernels for one GPU: a cubin if one fits, or else the PTX.
 */
final class KernelImage {
  private KernelImage() {}

  /**
   * Loads the kernels onto {@code gpu}, which is current.
   *
   * @throws IngotException if the model was compiled only for later GPUs
   */
  static KernelModule load(Class<?> model, String ptx, Gpu gpu) {
    Optional<String> cubin =
        GpuArchitecture.bestFor(
                gpu.capability(),
                Stream.of(GpuArchitecture.values())
                    .filter(each -> has(model, each.cubinBeside(ptx))))
            .map(best -> best.cubinBeside(ptx));
    if (cubin.isEmpty() && gpu.capability() < GpuArchitecture.SM_80.capability()) {
      throw new IngotException(
          "%s has no code for %s, which is sm_%d: compile it with that among its GPU architectures"
              .formatted(model.getName(), gpu, gpu.capability()));
    }
    String name = cubin.orElse(ptx);
    return new KernelModule(
        Resources.read(model, name, InputStream::readAllBytes), Resources.place(model, name));
  }

  private static boolean has(Class<?> model, String name) {
    try (InputStream in = Resources.openIfPresent(model, name)) {
      return in != null;
    } catch (IOException unreadable) {
      // Reading it will say why.
      return true;
    }
  }
}
