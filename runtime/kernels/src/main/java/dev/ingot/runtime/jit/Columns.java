package dev.ingot.runtime.jit;

import dev.ingot.runtime.isa.Place.Register;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntConsumer;

/**
 * The loop over the columns of a row: some {@code groups} of a few vectors, and a remainder. Only
 * the remainder has to be part of the code, so a family of JIT kernels serves rows of all lengths.
 *
 * @param group the columns of a group
 * @param rest the columns that follow the groups, at most a group
 */
public record Columns(KernelSize groups, int group, int rest) {
  /** Returns the loop for a row whose length is part of the code, as a number of channels is. */
  public static Columns fixed(long columns, int group) {
    long groups = groups(columns, group);
    return new Columns(KernelSize.fixed(groups), group, (int) (columns - groups * group));
  }

  /** Returns the loop whose number of groups is one of {@code sizes}. */
  public static Columns of(SizeArguments sizes, long columns, int group) {
    long groups = groups(columns, group);
    return new Columns(sizes.pass(groups), group, (int) (columns - groups * group));
  }

  /** Returns the most columns that the body of the loop gets at once. */
  public int widest() {
    return groups.isZero() ? rest : group;
  }

  /**
   * Emits {@code body} for the groups and once more for the rest, given the number of columns. It
   * changes R1.
   *
   * @param advance emits what moves the pointers by so many columns; they end where they began
   */
  public void sweep(Code code, IntConsumer body, Consumer<KernelSize> advance) {
    code.repeat(
        groups,
        Register.R1,
        () -> {
          body.accept(group);
          advance.accept(KernelSize.fixed(group));
        });
    if (rest > 0) {
      body.accept(rest);
    }
    advance.accept(groups.times(-group));
  }

  /**
   * Sweeps one row of floats that ends in {@code epilogue}, whose addresses move with {@code
   * source}.
   *
   * @param body gets a register for each vector of the columns
   */
  public void sweepRow(
      Code code, Register source, EpilogueCode epilogue, Consumer<List<TileRegister>> body) {
    sweep(
        code,
        width -> body.accept(TileRegister.block(code.isa(), 1, 1, width)),
        moved -> {
          code.add(source, moved.times(Float.BYTES));
          epilogue.advance(code, KernelSize.ZERO, KernelSize.ZERO, moved);
        });
  }

  private static long groups(long columns, int group) {
    return columns == group ? 0 : columns / group;
  }
}
