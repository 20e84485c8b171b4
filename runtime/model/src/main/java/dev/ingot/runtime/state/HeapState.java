package dev.ingot.runtime.state;

import dev.ingot.tensor.Tensor;
import java.util.Arrays;

/**
 * State as plain tensors, which each call copies in and out. Any back end can run on these.
 *
 * @param axis the one that counts positions
 */
public record HeapState(int axis) implements StateStore {
  /** Returns a copy of any plain tensor. */
  public static Tensor copyOf(Tensor plain) {
    Tensor copy = Tensor.zeros(plain.elementType(), plain.shape());
    plain.copyTo(copy);
    return copy;
  }

  @Override
  public Tensor store(Tensor plain) {
    return plain;
  }

  @Override
  public Tensor load(Tensor stored) {
    return copyOf(stored);
  }

  @Override
  public Tensor prefix(Tensor stored, long length) {
    return slice(stored, axis, 0, length);
  }

  /** Copies {@code count} positions along an axis of a plain tensor. */
  public static Tensor slice(Tensor plain, int axis, long start, long count) {
    long[] shape = plain.shape();
    shape[axis] = count;
    Tensor slice = Tensor.zeros(plain.elementType(), shape);
    int rows = Tensor.elementCount(Arrays.copyOf(shape, axis));
    int position = Tensor.elementCount(Arrays.copyOfRange(shape, axis + 1, shape.length));
    int kept = (int) count * position;
    for (int row = 0; row < rows; row++) {
      plain.copyTo((int) (row * plain.size(axis) + start) * position, slice, row * kept, kept);
    }
    return slice;
  }

  @Override
  public void close() {}
}
