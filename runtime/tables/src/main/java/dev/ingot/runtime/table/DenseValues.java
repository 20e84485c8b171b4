package dev.ingot.runtime.table;

import org.jetbrains.annotations.ApiStatus;

/**
 * The contents of one dense table. Each change is applied once, and no argument is kept.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface DenseValues {
  void pull(float[] target);

  void set(float[] values);

  void descend(Optimizer optimizer, float[] gradients);

  void scale(int from, int to, float factor);

  void add(float[] amounts);

  DenseState read();

  void write(DenseState state);

  void confirm();

  void revert();
}
