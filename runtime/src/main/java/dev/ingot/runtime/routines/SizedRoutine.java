package dev.ingot.runtime.routines;

import dev.ingot.runtime.shape.Dims;

/** A routine, and the values that a call gives to its {@link Size}s. */
public record SizedRoutine(Routine routine, Dims sizes) {
  /** Wraps a routine whose only variable size is its count. */
  public static SizedRoutine of(Routine routine) {
    return new SizedRoutine(routine, Dims.of());
  }
}
