package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.Arrays;

/** Dense values with their optimiser's state. It shares its arrays, and is for one thread. */
public final class DenseState {
  private final float[] values;
  private final float[][] optimizerState;
  private long steps;

  /** Wraps arrays of one length, after {@code steps} updates. */
  public DenseState(float[] values, float[][] optimizerState, long steps) {
    if (steps < 0 || Arrays.stream(optimizerState).anyMatch(s -> s.length != values.length)) {
      throw new IngotException(
          "an optimiser's state needs arrays of %d floats, and steps that are not negative"
              .formatted(values.length));
    }
    this.values = values;
    this.optimizerState = optimizerState;
    this.steps = steps;
  }

  /** Wraps values that {@code optimizer} has yet to update. */
  public static DenseState initial(float[] values, Optimizer optimizer) {
    return new DenseState(values, new float[optimizer.stateArrays()][values.length], 0);
  }

  public float[] values() {
    return values;
  }

  public float[][] optimizerState() {
    return optimizerState;
  }

  public long steps() {
    return steps;
  }

  /** Takes one step against {@code gradients}. */
  public void descend(Optimizer optimizer, float[] gradients) {
    optimizer.update(++steps, values, gradients, optimizerState, 0, values.length);
  }

  /** Multiplies the values from {@code from} up to {@code to}. */
  public void scale(int from, int to, float factor) {
    for (int i = from; i < to; i++) {
      values[i] *= factor;
    }
  }

  public DenseState copy() {
    return copy(0, values.length);
  }

  /** Returns a copy of the elements from {@code from} up to {@code to}. */
  public DenseState copy(int from, int to) {
    float[][] state = new float[optimizerState.length][];
    Arrays.setAll(state, i -> Arrays.copyOfRange(optimizerState[i], from, to));
    return new DenseState(Arrays.copyOfRange(values, from, to), state, steps);
  }

  /** States are equal if all their bits are. */
  @Override
  public boolean equals(Object other) {
    return other instanceof DenseState that
        && steps == that.steps
        && Arrays.equals(values, that.values)
        && Arrays.deepEquals(optimizerState, that.optimizerState);
  }

  @Override
  public int hashCode() {
    return 31 * Arrays.hashCode(values) + Long.hashCode(steps);
  }

  @Override
  public String toString() {
    return values.length + " values after " + steps + " steps";
  }
}
