package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jcuda.Pointer;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** Owns the kernels of one model, which the driver compiles from PTX for the current GPU. */
public final class KernelModule implements AutoCloseable {
  private static final Pattern TOOLKIT = Pattern.compile("release (\\d+\\.\\d+)");

  private final CUmodule module = new CUmodule();
  private final Map<String, CUfunction> functions = new HashMap<>();

  /**
   * Loads {@code ptx}, which messages call {@code place}.
   *
   * @throws IngotException that says what to do, if the driver is older than the PTX
   */
  public KernelModule(byte[] ptx, String place) {
    // The driver may compile for many seconds. JCuda would pin an array of the heap for so long,
    // and that stops the garbage collector, and soon each thread that allocates.
    Pointer text = Pointer.to(ByteBuffer.allocateDirect(ptx.length + 1).put(0, ptx));
    Pointer noOptions = Pointer.to(ByteBuffer.allocateDirect(Long.BYTES));
    int code =
        Status.of(() -> JCudaDriver.cuModuleLoadDataEx(module, text, 0, new int[0], noOptions));
    if (code == Status.UNSUPPORTED_PTX_VERSION) {
      Matcher release = TOOLKIT.matcher(new String(ptx, StandardCharsets.US_ASCII));
      int[] driver = new int[1];
      Status.check(JCudaDriver.cuDriverGetVersion(driver), "tell its driver's version");
      throw new IngotException(
          "%s: is from %s, but the driver runs only up to CUDA %d.%d: update the driver, or compile the model with an older nvcc"
              .formatted(
                  place,
                  release.find() ? "CUDA " + release.group(1) : "a newer CUDA",
                  driver[0] / 1000,
                  driver[0] % 1000 / 10));
    }
    Status.check(code, "load " + place);
  }

  /** Finds a kernel, and lets it have the shared memory that all its launches ask for. */
  synchronized CUfunction function(String name, int sharedBytes) {
    CUfunction function = functions.get(name);
    if (function == null) {
      CUfunction found = new CUfunction();
      Status.check(
          () -> JCudaDriver.cuModuleGetFunction(found, module, name), "load the kernel " + name);
      function = found;
      Status.check(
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
    Status.of(() -> JCudaDriver.cuModuleUnload(module));
  }
}
