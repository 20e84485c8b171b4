package dev.ingot.runtime.table;

import dev.ingot.tensor.IngotException;
import java.util.Arrays;

/** Dense values with their optimiser's state. It shares its arrays, and is for one thread. */
public final class DenseState {
  private final float[] values;
  private final float[][] optimizerState;
  private final long steps;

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

  /** Returns the values, without a copy. */
  public float[] values() {
    return values;
  }

  /** Returns the arrays of the optimiser's state, without a copy. */
  public float[][] optimizerState() {
    return optimizerState;
  }

  /** Returns how many updates the optimiser has made. */
  public long steps() {
    return steps;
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
