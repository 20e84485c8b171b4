package dev.ingot.runtime.cuda.driver;

import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Owns a block of the current GPU's memory, which starts at a multiple of {@link #ALIGNMENT}. */
public final class DeviceMemory implements AutoCloseable {
  public static final int ALIGNMENT = 256;

  private final DevicePointer pointer = new DevicePointer();

  /**
   * Allocates {@code bytes}.
   *
   * @param purpose completes "bytes for", in the message if they cannot be had
   */
  public DeviceMemory(long bytes, String purpose) {
    int code = CudaStatus.of(() -> JCudaDriver.cuMemAlloc(pointer, Math.max(bytes, 1)));
    if (code == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
      long[] free = new long[1];
      long[] total = new long[1];
      CudaStatus.check(JCudaDriver.cuMemGetInfo(free, total), "tell its free memory");
      throw new OutOfGpuMemoryException(
          "the GPU has no room for the %d bytes of %s, with %d of %d MiB free: use smaller inputs or fewer streams, or free its memory"
              .formatted(bytes, purpose, free[0] >> 20, total[0] >> 20));
    }
    CudaStatus.check(code, "allocate memory");
  }

  /** Rounds up to a multiple of {@link #ALIGNMENT}. */
  public static long aligned(long bytes) {
    return (bytes + ALIGNMENT - 1) & -ALIGNMENT;
  }

  public long address() {
    return pointer.address();
  }

  CUdeviceptr at(long offset) {
    return pointer.withByteOffset(offset);
  }

  @Override
  public void close() {
    CudaStatus.of(() -> JCudaDriver.cuMemFree(pointer));
  }
}
