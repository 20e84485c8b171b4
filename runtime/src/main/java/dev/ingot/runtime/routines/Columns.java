package dev.ingot.runtime.routines;

import dev.ingot.runtime.x86.Place.Register;
import java.util.function.IntConsumer;
import java.util.function.LongConsumer;

/** Loops over the columns of a row, a group of vectors at a time. It changes RCX. */
final class Columns {
  private Columns() {}

  /**
   * Emits {@code body} for whole groups and once more for the rest, given the number of columns.
   *
   * @param advance emits what moves the pointers by so many columns; they end where they began
   */
  static void sweep(Code code, long columns, int group, IntConsumer body, LongConsumer advance) {
    long groups = columns == group ? 0 : columns / group;
    code.repeat(
        groups,
        Register.RCX,
        () -> {
          body.accept(group);
          advance.accept(group);
        });
    if (columns > groups * group) {
      body.accept((int) (columns - groups * group));
    }
    advance.accept(-groups * group);
  }
}
