package dev.ingot.runtime.cuda.driver;

import jcuda.Pointer;
import jcuda.driver.CUdeviceptr;

/** A range of pinned memory and one of the GPU's memory, between which a queue can copy. */
public final class Transfer {
  final Pointer host;
  final CUdeviceptr device;
  final long bytes;

  public Transfer(
      PinnedMemory host, long hostOffset, DeviceMemory device, long deviceOffset, long bytes) {
    this.host = host.at(hostOffset);
    this.device = device.at(deviceOffset);
    this.bytes = bytes;
  }
}
