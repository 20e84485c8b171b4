package dev.ingot.runtime.jit;

import java.util.ArrayList;
import java.util.List;

/**
 * A loop count or a stride as a JIT kernel knows it: a constant times some of the call's size
 * arguments. It holds their positions and not their values, so one JIT kernel serves all values.
 */
record Size(long factor, List<Integer> arguments) {
  static final Size ZERO = new Size(0, List.of());

  /** Returns a size that is part of the code. */
  static Size fixed(long value) {
    return value == 0 ? ZERO : new Size(value, List.of());
  }

  boolean isFixed() {
    return arguments.isEmpty();
  }

  /** Tells whether it is zero in every call. Otherwise it is zero in none. */
  boolean isZero() {
    return factor == 0;
  }

  Size times(long multiplier) {
    return isZero() || multiplier == 0 ? ZERO : new Size(factor * multiplier, arguments);
  }

  Size times(Size other) {
    if (isZero() || other.isZero()) {
      return ZERO;
    }
    List<Integer> both = new ArrayList<>(arguments);
    both.addAll(other.arguments);
    return new Size(factor * other.factor, both);
  }
}
