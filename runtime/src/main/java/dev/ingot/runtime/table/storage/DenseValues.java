package dev.ingot.runtime.table.storage;

import dev.ingot.runtime.table.DenseState;
import dev.ingot.runtime.table.Optimizer;

/** The contents of one dense table. Each change is applied once, and no argument is kept. */
public interface DenseValues {
  void pull(float[] target);

  void set(float[] values);

  void descend(Optimizer optimizer, float[] gradients);

  void scale(int from, int to, float factor);

  DenseState read();

  void write(DenseState state);

  void confirm();

  void revert();
}
