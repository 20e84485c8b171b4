package dev.ingot.runtime.table;

import org.jspecify.annotations.Nullable;

/**
 * A dense table in heap arrays, whose loops HotSpot can vectorise. Each operation holds its lock.
 */
final class EmbeddedValues implements DenseValues {
  private DenseState state;

  /** The state at the last confirm, once there has been a change since. */
  private @Nullable DenseState confirmed;

  EmbeddedValues(DenseState state) {
    this.state = state;
  }

  @Override
  public synchronized void pull(float[] target) {
    System.arraycopy(state.values(), 0, target, 0, target.length);
  }

  @Override
  public synchronized void set(float[] values) {
    System.arraycopy(values, 0, savedForUndo().values(), 0, values.length);
  }

  @Override
  public synchronized void descend(Optimizer optimizer, float[] gradients) {
    state = DenseStates.descend(savedForUndo(), optimizer, gradients);
  }

  @Override
  public synchronized void scale(float[] factors, long shrink) {
    DenseStates.scale(savedForUndo(), factors);
  }

  @Override
  public synchronized void add(float[] amounts, long shrink) {
    DenseStates.add(savedForUndo(), amounts);
  }

  @Override
  public synchronized DenseState read() {
    return DenseStates.copy(state);
  }

  @Override
  public synchronized void write(DenseState newState) {
    savedForUndo();
    state = DenseStates.copy(newState);
  }

  @Override
  public synchronized void confirm() {
    confirmed = null;
  }

  @Override
  public synchronized void revert() {
    if (confirmed != null) {
      state = confirmed;
      confirmed = null;
    }
  }

  private DenseState savedForUndo() {
    if (confirmed == null) {
      confirmed = DenseStates.copy(state);
    }
    return state;
  }
}
