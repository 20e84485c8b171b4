package dev.ingot.runtime.lookup;

import dev.ingot.runtime.program.UsedByGeneratedCode;
import dev.ingot.runtime.table.RowRule;
import dev.ingot.runtime.table.SparseTable;
import dev.ingot.tensor.Tensor;
import org.jetbrains.annotations.ApiStatus;

/**
 * One {@code embedding_bag} or its push, as generated code states it.
 *
 * @param node the name of the value
 * @param width the number of weights in a row of the table
 * @param keys the index of the input that has the keys, which is also their slot
 * @param mean whether rows are averaged, and not summed
 * @param cvm whether two features of its counts start each row
 */
@UsedByGeneratedCode
public record Bag(String node, String table, int width, int keys, boolean mean, boolean cvm) {
  /** Returns the number of floats for each example. */
  @ApiStatus.Internal
  public int features() {
    return cvm ? RowRule.CVM_FEATURES + width : width;
  }

  /** Returns what the sum of an example's rows is divided by. Padding counts for nothing. */
  int divisor(SparseTable rows, Tensor ids, int example) {
    if (!mean) {
      return 1;
    }
    int count = 0;
    for (int i = ids.rowStart(example), end = ids.rowStart(example + 1); i < end; i++) {
      count += rows.isPadding(ids.getLong(i)) ? 0 : 1;
    }
    return Math.max(count, 1);
  }
}
