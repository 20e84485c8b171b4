package dev.ingot.runtime.cuda;

import dev.ingot.runtime.cuda.driver.DeviceMemory;
import dev.ingot.runtime.flow.DeviceValue;
import dev.ingot.tensor.Tensor;
import java.util.Optional;

/** The memory of an opaque tensor that this back end has made. */
sealed interface GpuValue extends DeviceValue
    permits DeviceState, RecurrentState, LoopInvariant, BlockPool.Block {
  /** Returns memory of the GPU that starts with the elements of {@code tensor}, if any does. */
  Optional<DeviceMemory> dense(Tensor tensor);
}
