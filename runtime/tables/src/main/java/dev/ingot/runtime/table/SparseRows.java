package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowBlock;
import dev.ingot.runtime.table.row.RowView;
import java.util.function.Consumer;
import org.jetbrains.annotations.ApiStatus;

/**
 * The rows of one sparse table. Each change of a row is atomic, and is applied once.
 *
 * @hidden
 */
@ApiStatus.Internal
public interface SparseRows {
  /** Has {@code rule} read the row of each of the first {@code count} keys into {@code values}. */
  void pull(RowRule rule, long[] keys, int count, boolean cvm, float[] values);

  /** Has {@code rule} apply each key of {@code push} but its padding to a row, which may be new. */
  void push(RowRule rule, Push push);

  /** Visits each row once, in any order. The visitor keeps no view, and leaves the table alone. */
  void scan(Consumer<RowView> visitor);

  /** Appends the rows of those {@code keys} that have one to {@code block}, in order. */
  void read(long[] keys, RowBlock block);

  /** Adds rows, each in the place of any that has its key. */
  void write(RowBlock block);

  /** {@linkplain RowView#settle Settles} the row of each key, if it still has one. */
  void settle(long[] keys, float[] amounts);

  /**
   * Has {@code rule} age each row that the {@link ResumableShrink} of this id has not reached, and
   * returns how many it has dropped.
   */
  long shrink(RowRule rule, long id);

  /** Removes the rows of {@code keys}, which ascend as signed numbers. */
  void remove(long[] keys);

  void clear();

  void confirm();

  void revert();

  /** Returns the memory that the rows take, without any backup. */
  long bytes();
}
