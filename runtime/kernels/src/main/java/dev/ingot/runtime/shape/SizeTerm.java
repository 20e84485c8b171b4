package dev.ingot.runtime.shape;

import java.util.Arrays;

/** One line of a {@link SizeTrace}: how a size is computed, and what the plan requires of it. */
final class SizeTerm {
  private final SizeTrace trace;
  private final int index;
  private final SizeDefinition definition;
  private long least = Long.MIN_VALUE;
  private long most = Long.MAX_VALUE;
  private long[] excluded = {};

  sealed interface SizeDefinition {}

  /** The size of an axis of an input. */
  record Symbol(int input, int axis) implements SizeDefinition {}

  /** An operator on constants and earlier terms. */
  record Computed(SizeOperator operator, SymInt left, SymInt right) implements SizeDefinition {}

  SizeTerm(SizeTrace trace, int index, SizeDefinition definition) {
    this.trace = trace;
    this.index = index;
    this.definition = definition;
  }

  SizeTrace trace() {
    return trace;
  }

  int index() {
    return index;
  }

  SizeDefinition definition() {
    return definition;
  }

  void requireBetween(long low, long high) {
    least = Math.max(least, low);
    most = Math.min(most, high);
  }

  void requireOtherThan(long number) {
    if (allows(number)) {
      excluded = Arrays.copyOf(excluded, excluded.length + 1);
      excluded[excluded.length - 1] = number;
    }
  }

  boolean allows(long value) {
    for (long other : excluded) {
      if (value == other) {
        return false;
      }
    }
    return value >= least && value <= most;
  }

  boolean isPinned() {
    return least == most;
  }

  /** Returns a copy that further requirements leave alone. */
  SizeTerm snapshot() {
    SizeTerm copy = new SizeTerm(trace, index, definition);
    copy.requireBetween(least, most);
    copy.excluded = excluded;
    return copy;
  }
}
