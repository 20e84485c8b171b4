package dev.ingot.runtime.cuda.driver;

import dev.ingot.tensor.IngotException;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdevice_attribute;
import jcuda.driver.CUresult;
import jcuda.driver.JCudaDriver;

/** A hold on the primary context of one GPU, which all models and libraries of a process share. */
public final class Gpu implements AutoCloseable {
  private static final int MIN_CAPABILITY = 8;

  private final int ordinal;
  private final CUdevice device = new CUdevice();
  private final CUcontext context = new CUcontext();
  private final int multiprocessors;

  /**
   * Opens {@code cuda:ordinal}.
   *
   * @throws IngotException that says what to do, if there is no driver or no such GPU
   */
  public Gpu(int ordinal) {
    this.ordinal = ordinal;
    int count = deviceCount();
    if (ordinal >= count) {
      throw new IngotException(
          count == 0
              ? "the model needs "
                  + this
                  + ", but the driver finds no GPU: see what nvidia-smi lists and CUDA_VISIBLE_DEVICES hides, or run on the CPU"
              : "the model needs %s, but the last GPU here is cuda:%d: compile it for that or a lower one"
                  .formatted(this, count - 1));
    }
    Status.check(JCudaDriver.cuDeviceGet(device, ordinal), "be found");
    int major = attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    if (major < MIN_CAPABILITY) {
      throw new IngotException(
          "%s has compute capability %d.x, but the kernels need %d.0 (Ampere) or later: use a newer GPU, or run on the CPU"
              .formatted(this, major, MIN_CAPABILITY));
    }
    multiprocessors = attribute(CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    Status.check(() -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device), "make a context");
  }

  public int multiprocessors() {
    return multiprocessors;
  }

  /** Makes this the GPU of a thread that does nothing else. */
  public void adoptThread() {
    Status.check(JCudaDriver.cuCtxSetCurrent(context), "be made current");
  }

  /** Runs {@code work} with this GPU current, and leaves the thread's own context as it was. */
  public void borrowThread(Runnable work) {
    Status.check(JCudaDriver.cuCtxPushCurrent(context), "be made current");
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

  private int attribute(int which) {
    int[] value = new int[1];
    Status.check(JCudaDriver.cuDeviceGetAttribute(value, which, device), "describe itself");
    return value[0];
  }

  private static int deviceCount() {
    int code;
    try {
      code = Status.of(() -> JCudaDriver.cuInit(0));
    } catch (LinkageError missing) {
      throw new IngotException(
          System.getProperty("os.arch").equals("amd64")
              ? "NVIDIA's driver (libcuda.so.1) cannot be loaded: install it, give this container access to a GPU, or run on the CPU"
              : "JCuda has binaries only for x86-64 Linux and Windows: use one of those, or run on the CPU",
          missing);
    }
    if (code == CUresult.CUDA_ERROR_NO_DEVICE) {
      return 0;
    }
    if (code != CUresult.CUDA_SUCCESS) {
      throw new IngotException(
          "NVIDIA's driver does not start (%s): see whether nvidia-smi works, or run on the CPU"
              .formatted(Status.name(code)));
    }
    int[] count = new int[1];
    Status.check(JCudaDriver.cuDeviceGetCount(count), "be counted");
    return count[0];
  }
}
