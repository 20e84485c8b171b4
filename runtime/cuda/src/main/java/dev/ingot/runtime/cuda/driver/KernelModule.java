package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.CudaRelease;
import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** Owns the kernels of one model, on the current GPU. */
public final class KernelModule implements AutoCloseable {

  private final CUmodule module = new CUmodule();
  private final Map<String, CUfunction> functions = new HashMap<>();

  /**
   * Loads a cubin or PTX, which messages call {@code place}.
   *
   * @throws IngotException that says what to do, if the driver is older than the code
   */
  public KernelModule(byte[] image, String place) {
    Optional<CudaRelease> toolkit = CudaRelease.statedIn(image);
    CudaRelease driver = Gpu.driverRelease();
    if (toolkit.isPresent() && toolkit.get().major() > driver.major()) {
      throw tooOld(place, toolkit, driver);
    }
    // The driver may compile for many seconds. JCuda would pin an array of the heap for so long,
    // and that stops the garbage collector, and soon each thread that allocates.
    Pointer text = Pointer.to(ByteBuffer.allocateDirect(image.length + 1).put(0, image));
    Pointer noOptions = Pointer.to(ByteBuffer.allocateDirect(Long.BYTES));
    int code =
        CudaStatus.of(() -> JCudaDriver.cuModuleLoadDataEx(module, text, 0, new int[0], noOptions));
    if (code == CudaStatus.UNSUPPORTED_PTX_VERSION) {
      throw tooOld(place, toolkit, driver);
    }
    CudaStatus.check(code, "load " + place);
  }

  private static IngotException tooOld(
      String place, Optional<CudaRelease> toolkit, CudaRelease driver) {
    return new IngotException(
        "%s: is from %s, but the driver runs only up to CUDA %s: update the driver, or compile the model with an older nvcc"
            .formatted(
                place, toolkit.map(release -> "CUDA " + release).orElse("a newer CUDA"), driver));
  }

  /** Finds a kernel, and lets it have the shared memory that all its launches ask for. */
  synchronized CUfunction function(String name, int sharedBytes) {
    CUfunction function = functions.get(name);
    if (function == null) {
      CUfunction found = new CUfunction();
      CudaStatus.check(
          () -> JCudaDriver.cuModuleGetFunction(found, module, name), "load the kernel " + name);
      function = found;
      CudaStatus.check(
          JCudaDriver.cuFuncSetAttribute(
              function,
              CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              sharedBytes),
          "give " + name + " " + sharedBytes + " bytes of shared memory");
      functions.put(name, function);
    }
    return function;
  }

  @Override
  public void close() {
    CudaStatus.of(() -> JCudaDriver.cuModuleUnload(module));
  }
}
