package dev.ingot.runtime.cuda.driver;

import dev.ingot.runtime.gpu.CudaRelease;
import dev.ingot.runtime.gpu.GpuArchitecture;
import dev.ingot.tensor.IngotException;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** A hold on the primary context of one GPU, which all models and libraries of a process share. */
public final class Gpu implements AutoCloseable {

  private final int ordinal;
  private final CUdevice device;
  private final CUcontext context = new CUcontext();
  private final int multiprocessors;
  private final int capability;
  private final int sharedBytes;

  /**
   * Opens {@code cuda:ordinal}.
   *
   * @throws IngotException that says what to do, if there is no driver or no such GPU
   */
  public Gpu(int ordinal) {
    this.ordinal = ordinal;
    device = find(ordinal);
    CudaRelease driver = driverRelease();
    if (driver.major() < CudaRelease.OLDEST_DRIVER.major()) {
      throw new IngotException(
          "the driver runs only up to CUDA %s: update it to %s or later, or run on the CPU"
              .formatted(driver, CudaRelease.OLDEST_DRIVER.oldestDriver()));
    }
    capability = capability(device);
    int oldest = GpuArchitecture.SM_75.capability();
    if (capability < oldest) {
      throw new IngotException(
          "%s is sm_%d, but the kernels need sm_%d (Turing) or later: use a newer GPU, or run on the CPU"
              .formatted(this, capability, oldest));
    }
    multiprocessors =
        attribute(device, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    sharedBytes =
        attribute(device, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    CudaStatus.check(() -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device), "make a context");
  }

  /** As {@link #capability()}, without the time that making a context takes. */
  public static int capabilityOf(int ordinal) {
    return capability(find(ordinal));
  }

  /** Returns the compute capability in tenths, which is 86 for 8.6. */
  public int capability() {
    return capability;
  }

  /** Returns the last release of CUDA that the driver runs. */
  static CudaRelease driverRelease() {
    int[] version = new int[1];
    CudaStatus.check(JCudaDriver.cuDriverGetVersion(version), "tell its driver's version");
    return new CudaRelease(version[0] / 1000, version[0] % 1000 / 10);
  }

  private static int capability(CUdevice device) {
    return 10 * attribute(device, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        + attribute(device, CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  }

  /** Returns the most shared memory that a block can have. */
  public int sharedBytes() {
    return sharedBytes;
  }

  public int multiprocessors() {
    return multiprocessors;
  }

  /** Makes this the GPU of a thread that does nothing else. */
  public void adoptThread() {
    CudaStatus.check(JCudaDriver.cuCtxSetCurrent(context), "be made current");
  }

  /** Runs {@code work} with this GPU current, and leaves the thread's own context as it was. */
  public void borrowThread(Runnable work) {
    CudaStatus.check(JCudaDriver.cuCtxPushCurrent(context), "be made current");
    try {
      work.run();
    } finally {
      JCudaDriver.cuCtxPopCurrent(new CUcontext());
    }
  }

  @Override
  public void close() {
    JCudaDriver.cuDevicePrimaryCtxRelease(device);
  }

  @Override
  public String toString() {
    return "cuda:" + ordinal;
  }

  private static CUdevice find(int ordinal) {
    int count = deviceCount();
    if (ordinal >= count) {
      throw new IngotException(
          count == 0
              ? "the model needs cuda:%d, but the driver finds no GPU: see what nvidia-smi lists and CUDA_VISIBLE_DEVICES hides, or run on the CPU"
                  .formatted(ordinal)
              : "the model needs cuda:%d, but the last GPU here is cuda:%d: choose another with LoadOptions.withGpu or --gpu, or run on the CPU"
                  .formatted(ordinal, count - 1));
    }
    CUdevice device = new CUdevice();
    CudaStatus.check(JCudaDriver.cuDeviceGet(device, ordinal), "be found");
    return device;
  }

  private static int attribute(CUdevice device, int which) {
    int[] value = new int[1];
    CudaStatus.check(JCudaDriver.cuDeviceGetAttribute(value, which, device), "describe itself");
    return value[0];
  }

  private static int deviceCount() {
    JcudaLibrary.load();
    int code = CudaStatus.of(() -> JCudaDriver.cuInit(0));
    if (code == CUresult.CUDA_ERROR_NO_DEVICE) {
      return 0;
    }
    if (code != CUresult.CUDA_SUCCESS) {
      throw new IngotException(
          "NVIDIA's driver does not start (%s): see whether nvidia-smi works, or run on the CPU"
              .formatted(CudaStatus.name(code)));
    }
    int[] count = new int[1];
    CudaStatus.check(JCudaDriver.cuDeviceGetCount(count), "be counted");
    return count[0];
  }
}
