package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import jcuda.driver.CUfunction;
import jcuda.driver.CUfunction_attribute;
import jcuda.driver.CUmodule;
import jcuda.driver.JCudaDriver;

/** Owns the kernels of one model, which the driver compiles from PTX for the current GPU. */
public final class KernelModule implements AutoCloseable {
  private static final Pattern TOOLKIT = Pattern.compile("release (\\d+\\.\\d+)");
  private static final int UNSUPPORTED_PTX_VERSION = 222;

  private final CUmodule module = new CUmodule();
  private final Map<String, CUfunction> functions = new HashMap<>();

  /**
   * Loads {@code ptx}, which messages call {@code place}.
   *
   * @throws IngotException that says what to do, if the driver is older than the PTX
   */
  public KernelModule(byte[] ptx, String place) {
    int code = JCudaDriver.cuModuleLoadData(module, Arrays.copyOf(ptx, ptx.length + 1));
    if (code == UNSUPPORTED_PTX_VERSION) {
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
      function = new CUfunction();
      Status.check(
          JCudaDriver.cuModuleGetFunction(function, module, name), "find the kernel " + name);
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
    JCudaDriver.cuModuleUnload(module);
  }
}
