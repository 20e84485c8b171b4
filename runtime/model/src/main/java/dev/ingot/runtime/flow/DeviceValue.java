package dev.ingot.runtime.flow;

import dev.ingot.tensor.Tensor;
import org.jetbrains.annotations.ApiStatus;

/**
 * The {@linkplain Tensor#memory memory} of an opaque tensor that lies on a GPU. It reaches the host
 * only if something there reads it.
 */
@ApiStatus.Internal
public interface DeviceValue {
  /** Returns {@code tensor} with elements that the host can read, and must not change. */
  static Tensor onHost(Tensor tensor) {
    return tensor.memory() instanceof DeviceValue value ? value.fetch(tensor) : tensor;
  }

  /** Returns the elements of {@code tensor}, whose memory this is. */
  Tensor fetch(Tensor tensor);

  /** Hears that the flow whose segment gave it reads it no longer. */
  void release();
}
