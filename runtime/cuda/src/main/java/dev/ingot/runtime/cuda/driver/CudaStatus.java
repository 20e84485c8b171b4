package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import jcuda.CudaException;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Turns the driver's result codes into exceptions that say what to do. */
final class CudaStatus {
  // JCuda's own table lacks the newer codes.
  static final int UNSUPPORTED_PTX_VERSION = 222;
  private static final int DEVICE_UNAVAILABLE = 46;
  private static final int JIT_COMPILATION_DISABLED = 223;

  private CudaStatus() {}

  /**
   * Returns the code of a call. JCuda throws it instead once any of its users in this JVM has
   * enabled exceptions, so each call whose failure is expected goes through here.
   */
  static int of(IntSupplier call) {
    try {
      return call.getAsInt();
    } catch (CudaException thrown) {
      return IntStream.range(1, CUresult.CUDA_ERROR_UNKNOWN)
          .filter(code -> CUresult.stringFor(code).equals(thrown.getMessage()))
          .findFirst()
          .orElse(CUresult.CUDA_ERROR_UNKNOWN);
    }
  }

  /** Makes a call that may find the GPU full or taken, and checks its code. */
  static void check(IntSupplier call, String action) {
    check(of(call), action);
  }

  /** Throws unless {@code code} is success. The action completes "the GPU cannot". */
  static void check(int code, String action) {
    if (code == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
      throw new OutOfGpuMemoryException(
          "the GPU has no room to %s: use smaller inputs or fewer streams, or free its memory"
              .formatted(action));
    }
    if (code != CUresult.CUDA_SUCCESS) {
      throw new IngotException("the GPU cannot " + action + ": " + name(code) + advice(code));
    }
  }

  static String name(int code) {
    String[] name = new String[1];
    return of(() -> JCudaDriver.cuGetErrorName(code, name)) == CUresult.CUDA_SUCCESS
        ? name[0]
        : CUresult.stringFor(code);
  }

  private static String advice(int code) {
    return switch (code) {
      case DEVICE_UNAVAILABLE ->
          "; another process has it in exclusive mode: see nvidia-smi, or use another GPU";
      case CUresult.CUDA_ERROR_JIT_COMPILER_NOT_FOUND ->
          "; install the driver's libnvidia-ptxjitcompiler, or give this container access to it";
      case JIT_COMPILATION_DISABLED -> "; unset CUDA_DISABLE_PTX_JIT";
      case CUresult.CUDA_ERROR_ILLEGAL_ADDRESS,
          CUresult.CUDA_ERROR_LAUNCH_TIMEOUT,
          CUresult.CUDA_ERROR_ILLEGAL_INSTRUCTION,
          CUresult.CUDA_ERROR_MISALIGNED_ADDRESS,
          CUresult.CUDA_ERROR_LAUNCH_FAILED ->
          "; after that the driver refuses all work of this process: restart it";
      default -> "";
    };
  }
}
