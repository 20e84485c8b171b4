package dev.ingot.runtime.cuda.driver;

import jcuda.driver.CUdeviceptr;

/** A pointer whose address can be read, which the struct that a kernel takes needs. */
final class DevicePointer extends CUdeviceptr {
  long address() {
    return getNativePointer();
  }
}
