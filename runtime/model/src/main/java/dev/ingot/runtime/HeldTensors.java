package dev.ingot.runtime;

import dev.ingot.tensor.Tensor;
import java.util.IdentityHashMap;
import java.util.List;

/** Counts the bytes that waiting calls keep in memory. A tensor that they share counts once. */
final class HeldTensors {
  private final IdentityHashMap<Tensor, Integer> references = new IdentityHashMap<>();
  private long bytes;

  long bytes() {
    return bytes;
  }

  void add(List<Tensor> tensors) {
    for (Tensor tensor : tensors) {
      if (references.merge(tensor, 1, Integer::sum) == 1) {
        bytes += tensor.byteCount();
      }
    }
  }

  void remove(List<Tensor> tensors) {
    for (Tensor tensor : tensors) {
      if (references.computeIfPresent(tensor, (held, n) -> n == 1 ? null : n - 1) == null) {
        bytes -= tensor.byteCount();
      }
    }
  }
}
