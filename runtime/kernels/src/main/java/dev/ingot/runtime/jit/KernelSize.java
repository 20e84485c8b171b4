package dev.ingot.runtime.jit;

import java.util.ArrayList;
import java.util.List;

/**
 * A loop count or a stride as a JIT kernel knows it: a constant times some of the call's size
 * arguments. It holds their positions and not their values, so one JIT kernel serves all values.
 */
public record KernelSize(long factor, List<Integer> arguments) {
  public static final KernelSize ZERO = new KernelSize(0, List.of());

  /** Returns a size that is part of the code. */
  public static KernelSize fixed(long value) {
    return value == 0 ? ZERO : new KernelSize(value, List.of());
  }

  boolean isFixed() {
    return arguments.isEmpty();
  }

  /** Tells whether it is zero in every call. Otherwise it is zero in none. */
  public boolean isZero() {
    return factor == 0;
  }

  public KernelSize times(long multiplier) {
    return isZero() || multiplier == 0 ? ZERO : new KernelSize(factor * multiplier, arguments);
  }

  public KernelSize times(KernelSize other) {
    if (isZero() || other.isZero()) {
      return ZERO;
    }
    List<Integer> both = new ArrayList<>(arguments);
    both.addAll(other.arguments);
    return new KernelSize(factor * other.factor, both);
  }
}
