package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Turns the driver's result codes into exceptions. */
final class Status {
  private Status() {}

  /** Throws unless {@code code} is success. The action completes "the GPU cannot". */
  static void check(int code, String action) {
    if (code != CUresult.CUDA_SUCCESS) {
      throw new IngotException("the GPU cannot " + action + ": " + name(code));
    }
  }

  /** JCuda's own table lacks the newer codes. */
  static String name(int code) {
    String[] name = new String[1];
    return JCudaDriver.cuGetErrorName(code, name) == CUresult.CUDA_SUCCESS
        ? name[0]
        : "error " + code;
  }
}
