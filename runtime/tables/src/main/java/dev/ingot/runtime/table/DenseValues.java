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

  /** Multiplies the values that the {@link ResumableShrink} of this id has not reached. */
  void scale(float[] factors, long shrink);

  /** As {@link #scale}, but adds. */
  void add(float[] amounts, long shrink);

  DenseState read();

  void write(DenseState state);

  void confirm();

  void revert();
}
