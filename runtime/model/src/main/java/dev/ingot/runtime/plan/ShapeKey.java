package dev.ingot.runtime.plan;

import dev.ingot.tensor.OpaqueTensors;
import dev.ingot.tensor.Tensor;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The sizes of all axes of a call's inputs, which pick its plan, since a model fixes their types
 * and ranks, and whether each stays in place. One instance is refilled for each look-up, and a map
 * holds only copies.
 */
public final class ShapeKey {
  private long[] values = {};

  public void read(Tensor[] inputs) {
    int next = 0;
    for (Tensor input : inputs) {
      if (values.length <= next + input.rank()) {
        values = Arrays.copyOf(values, 2 * (next + input.rank() + 1));
      }
      for (int axis = 0; axis < input.rank(); axis++) {
        values[next++] = input.size(axis);
      }
      values[next++] = OpaqueTensors.isOpaque(input) ? 1 : 0;
    }
  }

  public ShapeKey copy() {
    ShapeKey copy = new ShapeKey();
    copy.values = values.clone();
    return copy;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ShapeKey that && Arrays.equals(values, that.values);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(values);
  }
}
