package dev.ingot.runtime.state;

import dev.ingot.tensor.Tensor;

/**
 * The memory in which a back end keeps one tensor of a sequence's state. A call gets the stored
 * tensor as its input. That may be opaque: it then has only a type and a shape, and its {@link
 * Tensor#memory} is the store, so the elements can stay in any layout and on any device.
 */
public interface StateStore extends AutoCloseable {
  /** Takes over a plain tensor in place of what it held, and returns it as stored. */
  Tensor store(Tensor plain);

  /** Makes the state what a successful call has left in this store, and returns it as stored. */
  default Tensor commit(Tensor result) {
    return result;
  }

  /** Returns a plain copy of a stored tensor. */
  Tensor load(Tensor stored);

  /** Returns the first {@code length} positions of a stored tensor. */
  Tensor prefix(Tensor stored, long length);

  @Override
  void close();
}
