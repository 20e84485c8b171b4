package dev.ingot.runtime.table;

import dev.ingot.runtime.table.row.RowView;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A copy of one row of a sparse table. Rows are equal if all their bits are.
 *
 * @param key unsigned
 * @param weights one weight until the row is admitted, and then all
 * @param show how often it was pushed, decayed by each shrink
 * @param click the sum of its clicks, decayed likewise
 * @param deltaScore the score of the pushes since it was last in a delta
 * @param unseenDays the shrinks since its last push
 * @param g2sum the state of the row's AdaGrad
 * @param slot the slot of the last push under {@code dump_slot}, or else -1
 */
public record Row(
    long key,
    List<Float> weights,
    float show,
    float click,
    float deltaScore,
    int unseenDays,
    float g2sum,
    int slot) {
  /** Copies the weights. */
  public Row {
    weights = List.copyOf(weights);
  }

  static Row of(RowView row) {
    return new Row(
        row.key(),
        IntStream.range(0, row.weightCount()).mapToObj(row::weight).toList(),
        row.show(),
        row.click(),
        row.deltaScore(),
        row.unseenDays(),
        row.g2sum(),
        row.slot());
  }
}
