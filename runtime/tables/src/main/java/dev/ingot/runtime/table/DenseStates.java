package dev.ingot.runtime.table;

import java.util.Arrays;
import org.jetbrains.annotations.ApiStatus;

/**
 * What a storage does to dense values. Every storage uses it, so all give the same bits.
 *
 * @hidden
 */
@ApiStatus.Internal
public final class DenseStates {
  private DenseStates() {}

  /** Wraps values that {@code optimizer} has yet to update. */
  public static DenseState initial(float[] values, Optimizer optimizer) {
    return new DenseState(values, new float[optimizer.stateArrays()][values.length], 0);
  }

  /** Takes one step in the arrays of {@code state}, and returns them with the new count. */
  public static DenseState descend(DenseState state, Optimizer optimizer, float[] gradients) {
    long step = state.steps() + 1;
    optimizer.update(
        step, state.values(), gradients, state.optimizerState(), 0, state.values().length);
    return new DenseState(state.values(), state.optimizerState(), step);
  }

  /** Multiplies each value by its factor in place, and returns the state. */
  public static DenseState scale(DenseState state, float[] factors) {
    for (int i = 0; i < factors.length; i++) {
      state.values()[i] *= factors[i];
    }
    return state;
  }

  /** Adds to the values in place, and returns the state. An amount of 0 leaves even a -0 alone. */
  public static DenseState add(DenseState state, float[] amounts) {
    float[] values = state.values();
    for (int i = 0; i < values.length; i++) {
      values[i] = amounts[i] == 0 ? values[i] : values[i] + amounts[i];
    }
    return state;
  }

  public static DenseState copy(DenseState state) {
    return copy(state, 0, state.values().length);
  }

  /** Returns a copy of the elements from {@code from} up to {@code to}. */
  public static DenseState copy(DenseState state, int from, int to) {
    float[][] arrays = new float[state.optimizerState().length][];
    Arrays.setAll(arrays, i -> Arrays.copyOfRange(state.optimizerState()[i], from, to));
    return new DenseState(Arrays.copyOfRange(state.values(), from, to), arrays, state.steps());
  }
}
