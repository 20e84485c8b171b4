package dev.ingot.runtime.cuda.driver;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import jcuda.Pointer;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** Owns host memory that the GPU can copy asynchronously, and that kernels can address. */
public final class PinnedMemory implements AutoCloseable {
  private final Pointer pointer = new Pointer();

  public PinnedMemory(long bytes) {
    int code =
        CudaStatus.of(
            () ->
                JCudaDriver.cuMemHostAlloc(
                    pointer, Math.max(bytes, 1), JCudaDriver.CU_MEMHOSTALLOC_DEVICEMAP));
    if (code == CUresult.CUDA_ERROR_OUT_OF_MEMORY) {
      throw new OutOfGpuMemoryException(
          "the host cannot pin %d bytes for copies to and from the GPU: use smaller inputs or fewer streams"
              .formatted(bytes));
    }
    CudaStatus.check(code, "pin memory");
  }

  /** Returns a little-endian view, which must not be used after {@link #close}. */
  public ByteBuffer buffer(long offset, int bytes) {
    ByteBuffer view = bytes == 0 ? ByteBuffer.allocate(0) : pointer.getByteBuffer(offset, bytes);
    return view.order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns the address, which is the same for the host and for kernels on a 64-bit system. */
  public long address() {
    DevicePointer mapped = new DevicePointer();
    CudaStatus.check(
        JCudaDriver.cuMemHostGetDevicePointer(mapped, pointer, 0), "map pinned memory");
    return mapped.address();
  }

  Pointer at(long offset) {
    return pointer.withByteOffset(offset);
  }

  @Override
  public void close() {
    CudaStatus.of(() -> JCudaDriver.cuMemFreeHost(pointer));
  }
}
