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

  /**
   * Returns {@code tensor}, whose memory this is, as an output of the call that has these inputs.
   * It stays on the GPU only as the next value of a sequence's state.
   */
  default Tensor asOutput(Tensor tensor, int output, Tensor[] inputs) {
    return fetch(tensor);
  }

  /** Is called when the flow no longer reads the value. */
  void release();
}
