package dev.ingot.runtime.lookup;

import dev.ingot.runtime.table.Push;
import dev.ingot.runtime.table.SparseTable;

/** How a call reaches the rows of its tables. A training job may pull early and push late. */
public interface RowAccess {
  /** Asks the table, and waits for it. */
  RowAccess DIRECT = new RowAccess() {};

  /** As {@link SparseTable#pull(long[], int, boolean, float[])}. */
  default void pull(SparseTable table, long[] keys, int count, boolean cvm, float[] values) {
    table.pull(keys, count, cvm, values);
  }

  /** As {@link SparseTable#push}. The caller uses {@code push} again after this returns. */
  default void push(SparseTable table, Push push) {
    table.push(push);
  }
}
